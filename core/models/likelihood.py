"""Penalised maximum likelihood for linear models with parameters beyond their coefficients."""

import warnings
from typing import Any

import numpy as np
from scipy import optimize, sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from foldwise.search.matrices import column_moments, dense
from foldwise.search.newton import Derivatives, minimise

_WIDEST_FOR_NEWTON = 500


class LikelihoodModel(BaseEstimator):
    """Minimises the mean negative log likelihood plus `alpha / 2` times the squared coefficients.

    A subclass describes one row's loss as a function of its linear predictor and of a few
    parameters that all rows share. `solver` is newton, lbfgs or auto.
    """

    def __init__(self, alpha: float = 0.0, solver: str = "auto", max_iter: int = 100) -> None:
        self.alpha = alpha
        self.solver = solver
        self.max_iter = max_iter

    def _loss(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _slopes(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> tuple[Any, Any]:
        """Each row's derivative by its linear predictor, and by the shared parameters."""
        raise NotImplementedError

    def _curvature(
        self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> tuple[Any, Any, Any]:
        """Weighted second derivatives: predictor and mixed ones by row, shared ones summed."""
        raise NotImplementedError

    def _maximise(
        self, X: Any, y: np.ndarray, weight: Any, offset: Any, shared: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """Coefficients, the constant that centring added to the predictor, shared parameters."""
        if self.solver not in ("auto", "newton", "lbfgs") or self.alpha < 0:
            raise ValueError("solver must be auto, newton or lbfgs, and alpha at least 0.")
        X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_features=0)
        width = X.shape[1]
        weight = np.full(len(y), 1 / len(y)) if weight is None else weight / weight.sum()
        newton = self.solver == "newton" or (self.solver == "auto" and width <= _WIDEST_FOR_NEWTON)
        mean, scale = np.zeros(width), np.ones(width)
        if newton or not sparse.issparse(X):
            mean, scale = column_moments(X, weight)
            scale[scale == 0] = 1
            X = (dense(X) - mean) / scale
        penalty = np.r_[self.alpha / scale**2, np.zeros(len(shared))]
        objective = _Objective(self, X, y, weight, 0 if offset is None else offset, penalty)
        solve = _newton if newton else _lbfgs
        found, self.n_iter_, self.converged_ = solve(
            objective, np.r_[np.zeros(width), shared], self.max_iter
        )
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge in {self.n_iter_} steps. A column may "
                "separate the outcomes; raise alpha or max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        coef = found[:width] / scale
        return coef, float(-mean @ coef), found[width:]

    def _information(
        self, X: np.ndarray, y: np.ndarray, weight: Any, eta: np.ndarray, shared: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loss's Hessian and each row's weighted score, over (coefficients, shared)."""
        weight = np.ones(len(y)) if weight is None else weight
        by_eta, by_shared = self._slopes(eta, shared, y)
        scores = -np.c_[X * by_eta[:, None], by_shared] * weight[:, None]
        return _hessian(X, *self._curvature(eta, shared, y, weight)), scores


class _Objective:
    def __init__(
        self, model: LikelihoodModel, X: Any, y: Any, weight: Any, offset: Any, penalty: Any
    ) -> None:
        self.model, self.X, self.y = model, X, y
        self.weight, self.offset, self.penalty = weight, offset, penalty

    def _parts(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        width = self.X.shape[1]
        return self.X @ point[:width] + self.offset, point[width:], self.y

    def value(self, point: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            value = self.weight @ self.model._loss(*self._parts(point))
        # A finite value lets a line search step back from where the model is undefined.
        return value + self.penalty @ point**2 / 2 if np.isfinite(value) else 1e10

    def gradient(self, point: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            by_eta, by_shared = self.model._slopes(*self._parts(point))
        slopes = np.r_[self.X.T @ (self.weight * by_eta), self.weight @ by_shared]
        return np.nan_to_num(slopes, posinf=0, neginf=0) + self.penalty * point

    def hessian(self, point: np.ndarray) -> np.ndarray:
        curvature = self.model._curvature(*self._parts(point), self.weight)
        return _hessian(self.X, *curvature) + np.diag(self.penalty)


def _hessian(X: np.ndarray, by_eta: Any, mixed: Any, by_shared: Any) -> np.ndarray:
    corner = X.T @ mixed
    return np.block([[X.T @ (X * by_eta[:, None]), corner], [corner.T, by_shared]])


def _newton(objective: _Objective, point: np.ndarray, most: int) -> tuple[np.ndarray, int, bool]:
    def evaluate(at: np.ndarray) -> tuple[float, Derivatives]:
        return objective.value(at), lambda: (objective.gradient(at), objective.hessian(at))

    found = minimise(evaluate, point, max_iter=most)
    # Rounding in a likelihood can stall the line search a hair from the optimum.
    stalled_there = np.abs(objective.gradient(found.point)).max() < 1e-4 and found.iterations < most
    return found.point, found.iterations, bool(found.converged or stalled_there)


def _lbfgs(objective: _Objective, point: np.ndarray, most: int) -> tuple[np.ndarray, int, bool]:
    options = {"maxiter": 10 * most, "gtol": 1e-7, "ftol": 1e-13, "maxls": 50}
    found = optimize.minimize(
        objective.value, point, jac=objective.gradient, method="L-BFGS-B", options=options
    )
    return found.x, found.nit, bool(found.success)
