"""Kernel ridge regression, with each feature's relevance learned as a Gaussian process's."""

from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array

from foldwise.models.family import EVERY_KIND, Family, Params, Parts, Problem, register
from foldwise.models.parameters import configure
from foldwise.models.relevance import learn_relevance, similarity
from foldwise.rows import spaced
from foldwise.search.logistic import logistic_regression
from foldwise.search.matrices import dense

MOST_FEATURES = 5_000
_BLOCK_ROWS = 500
_ROWS_FOR_CALIBRATION = 3_000


class _KernelRidge(BaseEstimator):
    """Exact up to `3 * n_components` rows; above, Nyström's method on `n_components` of them.

    `nu` is the Matérn kernel's smoothness, 0.5 or 1.5. The penalty is `alpha` times the
    estimated ratio of noise to signal. `max_iter` steps learn the relevances.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        nu: float = 1.5,
        n_components: int = 800,
        max_iter: int = 40,
        random_state: int = 0,
    ) -> None:
        self.alpha = alpha
        self.nu = nu
        self.n_components = n_components
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Any, Y: np.ndarray, weight: np.ndarray | None, left_out: np.ndarray) -> Any:
        """Fit, and give the leave-one-out predictions of the rows at `left_out`."""
        if self.nu not in (0.5, 1.5) or self.alpha <= 0:
            raise ValueError("nu must be 0.5 or 1.5, and alpha above 0.")
        if X.shape[1] > MOST_FEATURES:
            raise ValueError(f"The kernel model takes at most {MOST_FEATURES:,} features.")
        X = check_array(X, accept_sparse="csr", dtype=np.float64)
        weight = np.ones(len(Y)) if weight is None else np.maximum(weight / weight.mean(), 1e-9)
        self.mean_ = np.average(Y, axis=0, weights=weight)
        Y = Y - self.mean_
        random = np.random.default_rng(self.random_state)
        self.relevance_, noise = learn_relevance(X, Y, self.nu, self.max_iter, random)
        exact = len(Y) <= 3 * self.n_components
        chosen = slice(None) if exact else random.choice(len(Y), self.n_components, replace=False)
        self.centres_ = dense(X[chosen]) * self.relevance_
        solve = self._solve_exactly if exact else self._solve_on_centres
        return self.mean_ + solve(X, Y, weight, self.alpha * noise, left_out)

    def _solve_exactly(
        self, X: Any, Y: np.ndarray, weight: np.ndarray, penalty: float, left_out: np.ndarray
    ) -> np.ndarray:
        system = similarity(self.centres_, self.centres_, self.nu)
        np.fill_diagonal(system, 1 + penalty / weight)
        factor = np.linalg.cholesky(system).T
        self.dual_coef_ = linalg.cho_solve((factor, False), Y, check_finite=False)
        if not len(left_out):
            return Y[left_out]
        inverse, _ = linalg.lapack.dtrtri(factor, overwrite_c=True)
        precision = np.einsum("ij,ij->i", inverse, inverse)
        return (Y - self.dual_coef_ / precision[:, None])[left_out]

    def _solve_on_centres(
        self, X: Any, Y: np.ndarray, weight: np.ndarray, penalty: float, left_out: np.ndarray
    ) -> np.ndarray:
        system = penalty * similarity(self.centres_, self.centres_, self.nu)
        moments, root = np.zeros((len(system), Y.shape[1])), np.sqrt(weight)[:, None]
        for start in range(0, len(Y), 4 * _BLOCK_ROWS):
            rows = slice(start, start + 4 * _BLOCK_ROWS)
            block = self._to_centres(X[rows]) * root[rows]
            system += block.T @ block
            moments += block.T @ (Y[rows] * root[rows])
        # Repeated rows make equal centres, which only this keeps apart.
        system[np.diag_indices_from(system)] += 1e-5 * penalty + 1e-11 * system.diagonal().max()
        factor = np.linalg.cholesky(system)
        self.dual_coef_ = linalg.cho_solve((factor, True), moments, check_finite=False)
        block = self._to_centres(X[left_out])
        whitened = linalg.solve_triangular(factor, block.T, lower=True, check_finite=False)
        leverage = ((whitened**2).sum(axis=0) * weight[left_out]).clip(max=0.999)[:, None]
        return (block @ self.dual_coef_ - leverage * Y[left_out]) / (1 - leverage)

    def _to_centres(self, X: Any) -> np.ndarray:
        return similarity(dense(X) * self.relevance_, self.centres_, self.nu)

    def _means(self, X: Any) -> np.ndarray:
        X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        blocks = (X[start : start + _BLOCK_ROWS] for start in range(0, X.shape[0], _BLOCK_ROWS))
        return np.vstack([self._to_centres(rows) @ self.dual_coef_ for rows in blocks]) + self.mean_


class KernelRegressor(RegressorMixin, _KernelRidge):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self._fit(X, y[:, None], sample_weight, np.empty(0, int))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._means(X)[:, 0]


class KernelClassifier(ClassifierMixin, _KernelRidge):
    """Fits class indicators, and turns them into probabilities on its leave-one-out predictions."""

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, first, codes = np.unique(y, return_index=True, return_inverse=True)
        rows = np.union1d(spaced(len(y), _ROWS_FOR_CALIBRATION), first)
        shares = self._fit(X, np.eye(len(first))[codes], sample_weight, rows)
        weight = None if sample_weight is None else sample_weight[rows] / sample_weight.mean()
        self.calibration_ = logistic_regression(C=0.3, solver="newton-cg")
        self.calibration_.fit(_evidence(shares), codes[rows], sample_weight=weight)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.calibration_.predict_proba(_evidence(self._means(X)))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _evidence(shares: np.ndarray) -> np.ndarray:
    return np.hstack([shares, np.log(np.maximum(shares, 0) + 0.05)])


def _build(problem: Problem, params: Params) -> Parts:
    model = KernelClassifier if problem.target.n_classes else KernelRegressor
    estimator = model(random_state=problem.seed)
    configure(params, estimator)
    return (), estimator


register(Family("kernel", EVERY_KIND, "distance", _build, complexity={"alpha": -1}, flexibility=6))
