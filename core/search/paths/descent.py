"""From the strongest penalty of a likelihood to the weakest, each fit starting from the last."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.lapack import dpstrf

from foldwise.search.lbfgs import minimise_each
from foldwise.search.matrices import kernel
from foldwise.search.newton import Solution, minimise
from foldwise.search.paths.l1_likelihood import L1Likelihood
from foldwise.search.paths.likelihood import (
    Family,
    NarrowLikelihood,
    WideLikelihood,
    multinomial,
    poisson,
)
from foldwise.search.paths.linear import Coefficients

# A Hessian costs the square of the number of values for each row, and its factor the cube.
_MOST_NEWTON_VALUES = 600
_ALWAYS_NEWTON_VALUES = 150
_COSTLY_VALUES = 100_000
_CELLS_AT_ONCE = 2**18  # in the scores or the slopes of penalties that are retraced together


def l1_ratio_of(estimator: Any) -> Any:
    return getattr(estimator, "l1_ratio", 0)  # PoissonRegressor has one from scikit-learn 1.10


class Descent:
    def __init__(
        self,
        estimator: Any,
        family: Family,
        X: Any,
        Y: np.ndarray,
        weight: np.ndarray,
        intercepts: np.ndarray,
    ) -> None:
        self._estimator = estimator
        self._l1_ratio = l1_ratio_of(estimator)
        X, self._basis = _fewer_columns(X, rotate=not self._l1_ratio)
        values = len(Y) * (X.shape[1] + 1)
        self._rows_per_value = X.shape[0] / values
        narrow = values <= max(_ALWAYS_NEWTON_VALUES, min(X.shape[0], _MOST_NEWTON_VALUES))
        self._is_lbfgs = estimator.solver in ("auto", "lbfgs") and not self._l1_ratio
        direct = estimator.solver == "newton-cholesky" or (narrow and self._is_lbfgs)
        kind = L1Likelihood if self._l1_ratio else NarrowLikelihood if direct else WideLikelihood
        self._likelihood = kind(family, X, Y, weight / weight.sum(), estimator.fit_intercept)
        start = np.zeros(self._likelihood.shape)
        start[:, -1] = intercepts * estimator.fit_intercept
        self._start = start.ravel()
        self._first_loss, _ = self._likelihood(self._start)

    def follow(self, penalties: np.ndarray, tol: float, faithful: bool) -> Coefficients:
        likelihood, estimator = self._likelihood, self._estimator
        if faithful or len(self._start) > _COSTLY_VALUES:
            tol *= 10  # still far nearer to the optimum than the estimator's own solver gets
        retraces = faithful and self._is_lbfgs
        point, solutions, flat = self._start, {}, np.zeros(len(penalties), dtype=bool)
        for at in np.argsort(-penalties):
            likelihood.l1 = penalties[at] * self._l1_ratio
            likelihood.penalty = penalties[at] - likelihood.l1
            if not (retraces and self._is_flat()):
                solutions[at] = minimise(
                    likelihood, point, tol=tol, max_iter=estimator.max_iter, propose=likelihood.step
                )
                point = likelihood.point if solutions[at].converged else solutions[at].point
                if not faithful and self._has_no_optimum():
                    solutions[at] = solutions[at]._replace(converged=False)
            flat[at] = self._is_flat()
        if retraces:
            solutions |= zip(np.flatnonzero(flat), self._as_lbfgs(penalties[flat]), strict=True)
        points, converged, losses = zip(*(solutions[at] for at in sorted(solutions)), strict=True)
        values = np.reshape(points, (-1, *likelihood.shape))
        if likelihood.family is multinomial:  # a shift common to all classes changes nothing
            shifted = values[:, :, -1:] if self._l1_ratio else values
            shifted -= shifted.mean(axis=1, keepdims=True)
        slopes = _times(values[:, :, :-1], self._basis)
        if estimator.solver == "saga":  # with no slope to move, it stops short of the intercept
            flat |= ~slopes.any(axis=(1, 2))
        provisional = flat.tolist() if faithful and not retraces else None
        return Coefficients(
            slopes, values[:, :, -1], list(map(len, losses)), converged, provisional
        )

    def _has_no_optimum(self) -> bool:
        """Unpenalised slopes grow without end when they separate the classes."""
        likelihood = self._likelihood
        separated = likelihood.family is not poisson and likelihood.loss < 1e-5 * self._first_loss
        return separated and not likelihood.penalty + likelihood.l1

    def _is_flat(self) -> bool:
        """Whether a small gradient is found far from the optimum, so that solvers disagree."""
        likelihood = self._likelihood
        separated = likelihood.family is not poisson and likelihood.loss < self._first_loss / 4
        weak = likelihood.penalty + likelihood.l1 < 10 * self._estimator.tol
        return self._rows_per_value < 2 or (weak and (separated or self._rows_per_value < 5))

    def _as_lbfgs(self, penalties: np.ndarray) -> Iterator[Solution]:
        """The estimator's own steps from its own start, which a rotation leaves as they are."""
        likelihood = self._likelihood
        size = max(_CELLS_AT_ONCE // (likelihood.shape[0] * max(likelihood.X.shape)), 1)
        for first in range(0, len(penalties), size):
            yield from minimise_each(
                lambda numbers, points: likelihood.at_each(penalties[numbers], points),
                list(range(len(penalties))[first : first + size]),
                self._start * (likelihood.family is poisson),
                self._are_level,
                self._estimator.max_iter,
            )

    def _are_level(self, gradients: np.ndarray) -> np.ndarray:
        """The estimator's rule for stopping, which is about the columns as they were given."""
        tol, basis = self._estimator.tol, self._basis
        if sparse.issparse(basis):  # no rotation
            return np.abs(gradients).max(axis=1) <= tol
        count = self._likelihood.shape[0] * (basis.shape[1] + 1)
        level = np.linalg.norm(gradients, axis=1) <= tol * np.sqrt(count)
        gradients = gradients.reshape(-1, *self._likelihood.shape)
        level &= np.abs(gradients[..., -1]).max(axis=1) <= tol
        for columns in np.hsplit(basis, [basis.shape[1] // 8]):  # most fail on the first few
            level[level] = (
                np.abs(_times(gradients[level, :, :-1], columns)).max((1, 2), initial=0) <= tol
            )
        return level


def _fewer_columns(X: Any, rotate: bool) -> tuple[Any, Any]:
    """Factors of X: a matrix with the same penalised fit, and one with orthonormal rows."""
    identity = sparse.eye_array(X.shape[1], format="csr")
    if sparse.issparse(X):
        used = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
        return X[:, used].astype(float, copy=False), identity[used]
    if not rotate or X.shape[1] < 2 * X.shape[0]:
        return X, identity
    # The slopes lie in the span of the rows, and an L2 penalty does not mind a rotation.
    products = kernel(X, np.zeros(X.shape[1]))
    factor, order, rank, _ = dpstrf(products, 1e-13 * products.trace(), lower=True)
    factor, order = np.tril(factor[:, :rank]), order - 1
    basis = linalg.solve_triangular(factor[:rank], X[order[:rank]], lower=True)
    return factor[order.argsort()], basis


def _times(stack: np.ndarray, matrix: Any) -> np.ndarray:
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], matrix.shape[1])
