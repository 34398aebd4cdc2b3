"""Negative binomial regression, whose variance is mean + dispersion * mean²."""

from typing import Any, Self

import numpy as np
from scipy.special import betaln, digamma, expit, polygamma
from sklearn.base import RegressorMixin

from foldwise.models.family import Family, Grid, Params, Parts, Problem, register
from foldwise.models.likelihood import LikelihoodModel
from foldwise.models.parameters import configure
from foldwise.models.penalties import decades

# Without overdispersion the estimate would run to zero, where its derivatives lose all digits.
_LEAST_DISPERSION = 1e-5


class NegativeBinomial(RegressorMixin, LikelihoodModel):
    """A log link; the dispersion is estimated with the coefficients."""

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        offset: np.ndarray | None = None,
    ) -> Self:
        exposure = np.ones(len(y)) if offset is None else np.exp(offset)
        rate = np.average(y, weights=sample_weight) / np.average(exposure, weights=sample_weight)
        start = np.array([np.log(max(rate, 1e-12)), 0.6])
        self.coef_, constant, shared = self._maximise(X, y, sample_weight, offset, start)
        self.intercept_ = shared[0] + constant
        self.dispersion_ = float(_dispersion(shared))
        return self

    def predict(self, X: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return np.exp(X @ self.coef_ + self.intercept_ + (0 if offset is None else offset))

    def information(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray | None = None,
        offset: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The observed information and weighted scores, over (intercept, coef, dispersion)."""
        root = np.sqrt(max(self.dispersion_ - _LEAST_DISPERSION, 1e-12))
        eta = X @ self.coef_ + (0 if offset is None else offset)
        shared = np.array([self.intercept_, root])
        hessian, scores = self._information(X, y, weight, eta, shared)
        order = np.r_[X.shape[1], : X.shape[1], X.shape[1] + 1]
        units = np.r_[np.ones(X.shape[1] + 1), 1 / (2 * root)]
        return hessian[np.ix_(order, order)] * np.outer(units, units), scores[:, order] * units

    # The shared parameters are the intercept and the dispersion's root, which makes a dispersion
    # of zero an ordinary minimum. `size` is 1 / dispersion.
    def _loss(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> np.ndarray:
        size, odds = _size_and_log_odds(eta, shared)
        choices = betaln(size, y + 1) + np.log(size + y)
        return choices + (size + y) * np.logaddexp(0, odds) - y * odds

    def _slopes(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> tuple[Any, Any]:
        size, odds = _size_and_log_odds(eta, shared)
        by_eta = (size + y) * expit(odds) - y
        return by_eta, np.c_[by_eta, _by_size(size, odds, y, by_eta) * -2 * size**2 * shared[1]]

    def _curvature(
        self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> tuple[Any, Any, Any]:
        size, odds = _size_and_log_odds(eta, shared)
        share = expit(odds)
        by_eta = (size + y) * share - y
        eta_eta = (size + y) * share * (1 - share)
        eta_size = share - eta_eta / size
        size_size = (
            polygamma(1, size)
            - polygamma(1, size + y)
            - (share + eta_size) / size
            + by_eta / size**2
        )
        rate = -2 * size**2 * shared[1]  # of size, by the root
        bend = 2 * rate**2 / size - 2 * size**2
        last = size_size * rate**2 + _by_size(size, odds, y, by_eta) * bend
        mixed = np.c_[eta_eta, eta_size * rate] * weight[:, None]
        first, cross = mixed.sum(axis=0)
        return mixed[:, 0], mixed, np.array([[first, cross], [cross, weight @ last]])


def _dispersion(shared: np.ndarray) -> float:
    return _LEAST_DISPERSION + shared[1] ** 2


def _by_size(size: float, odds: np.ndarray, y: np.ndarray, by_eta: np.ndarray) -> np.ndarray:
    return digamma(size) - digamma(size + y) + np.logaddexp(0, odds) - by_eta / size


def _size_and_log_odds(eta: np.ndarray, shared: np.ndarray) -> tuple[float, np.ndarray]:
    dispersion = _dispersion(shared)
    return 1 / dispersion, eta + shared[0] + np.log(dispersion)


def _build(problem: Problem, params: Params) -> Parts:
    estimator = NegativeBinomial()
    configure(params, estimator)
    return (), estimator


def _grid(problem: Problem) -> Grid:
    return {"alpha": decades(problem.scale().eigenvalue, 4, 0, per_decade=1)}


register(Family("negative_binomial", ("count",), "linear", _build, _grid, {"alpha": -1}, 1))
