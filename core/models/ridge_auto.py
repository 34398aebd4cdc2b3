"""Ridge with the penalty of Cule and De Iorio (2012), which needs no search."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array

from foldwise.models.family import NUMERIC, Family, Params, Parts, Problem, register
from foldwise.models.parameters import configure
from foldwise.search.matrices import column_moments, dense


class AutomaticRidge(RegressorMixin, BaseEstimator):
    """`penalty_` is for columns of unit length, and was chosen with `n_components_`."""

    def __init__(self, explained: float = 0.9) -> None:
        self.explained = explained

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        X = dense(check_array(X, accept_sparse="csr", dtype=np.float64))
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        root = np.sqrt(weight / weight.sum())
        mean, deviation = column_moments(X, weight)
        deviation[deviation == 0] = np.inf
        level = np.average(y, weights=weight)
        centred = (y - level) * root
        left, singular, right = np.linalg.svd((X - mean) / deviation * root[:, None], False)
        kept = singular > 1e-10 * singular[0]
        singular, projection = singular[kept], left[:, kept].T @ centred
        self.penalty_, self.n_components_ = self._choose(singular**2, projection, centred)
        shrunk = singular * projection / (singular**2 + self.penalty_)
        self.coef_ = right[kept].T @ shrunk / deviation
        self.intercept_ = level - mean @ self.coef_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return X @ self.coef_ + self.intercept_

    def _choose(
        self, eigenvalues: np.ndarray, projection: np.ndarray, y: np.ndarray
    ) -> tuple[float, int]:
        if not projection.any():
            return np.inf, 0
        most = int(np.searchsorted(eigenvalues.cumsum() / eigenvalues.sum(), self.explained)) + 1
        r = np.arange(1, min(most, len(eigenvalues), len(y) - 1) + 1)
        noise = np.maximum(y @ y - np.cumsum(projection**2)[r - 1], 0) / (len(y) - r)
        with np.errstate(divide="ignore"):
            penalties = r * noise / np.cumsum(projection**2 / eigenvalues)[r - 1]
        freedom = ((eigenvalues / (eigenvalues + penalties[:, None])) ** 2).sum(axis=1)
        best = np.abs(freedom - r).argmin()
        return float(penalties[best]), int(r[best])


def _build(problem: Problem, params: Params) -> Parts:
    estimator = AutomaticRidge()
    configure(params, estimator)
    return (), estimator


register(Family("ridge_auto", NUMERIC, "linear", _build, flexibility=1))
