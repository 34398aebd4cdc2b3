"""From the strongest penalty of a likelihood to the weakest, each fit starting from the last."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, sparse

from foldwise.search.matrices import kernel
from foldwise.search.newton import Solution, minimise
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
        self._estimator, self._width = estimator, X.shape[1]
        X, self._to_slopes = _fewer_columns(X)
        values = len(Y) * (X.shape[1] + 1)
        self._rows_per_value = X.shape[0] / values
        narrow = values <= max(_ALWAYS_NEWTON_VALUES, min(X.shape[0], _MOST_NEWTON_VALUES))
        self._is_lbfgs = estimator.solver in ("auto", "lbfgs")
        direct = estimator.solver == "newton-cholesky" or (narrow and self._is_lbfgs)
        kind = NarrowLikelihood if direct else WideLikelihood
        self._likelihood = kind(family, X, Y, weight / weight.sum(), estimator.fit_intercept)
        start = np.zeros(self._likelihood.shape)
        start[:, -1] = intercepts * estimator.fit_intercept
        self._start = start.ravel()
        self._first_loss, _ = self._likelihood(self._start)

    def follow(self, penalties: np.ndarray, tol: float, faithful: bool) -> Coefficients:
        likelihood, estimator = self._likelihood, self._estimator
        if len(self._start) > _COSTLY_VALUES and not faithful:
            tol *= 10  # still far nearer to the optimum than the estimator's own solver gets
        retraces = faithful and self._is_lbfgs
        point, solutions, flat = self._start, {}, np.zeros(len(penalties), dtype=bool)
        for at in np.argsort(-penalties):
            likelihood.penalty = penalties[at]
            if not (retraces and self._is_flat()):
                solutions[at] = minimise(likelihood, point, tol=tol, max_iter=estimator.max_iter)
                point = likelihood.point if solutions[at].converged else solutions[at].point
                if not faithful and self._has_no_optimum():
                    solutions[at] = solutions[at]._replace(converged=False)
            flat[at] = self._is_flat()
            if retraces and flat[at]:
                solutions[at] = self._as_lbfgs()
        provisional = flat.tolist() if faithful and not retraces else None
        points, converged, losses = zip(*(solutions[at] for at in sorted(solutions)), strict=True)
        values = np.reshape(points, (-1, *likelihood.shape))
        if likelihood.family is multinomial:  # a shift common to all classes changes nothing
            values -= values.mean(axis=1, keepdims=True)
        slopes = self._to_slopes(values[:, :, :-1])
        return Coefficients(
            slopes, values[:, :, -1], list(map(len, losses)), converged, provisional
        )

    def _has_no_optimum(self) -> bool:
        """Unpenalised slopes grow without end when they separate the classes."""
        likelihood = self._likelihood
        separated = likelihood.family is not poisson and likelihood.loss < 1e-5 * self._first_loss
        return separated and not likelihood.penalty

    def _is_flat(self) -> bool:
        """Whether a small gradient is found far from the optimum, so that solvers disagree."""
        likelihood = self._likelihood
        separated = likelihood.family is not poisson and likelihood.loss < self._first_loss / 4
        weak = likelihood.penalty < 10 * self._estimator.tol
        return self._rows_per_value < 2 or (weak and (separated or self._rows_per_value < 5))

    def _as_lbfgs(self) -> Solution:
        """The estimator's own steps from its own start, which a rotation leaves as they are."""
        likelihood, tol = self._likelihood, self._estimator.tol
        losses: list[float] = []

        def stop_if_level(intermediate_result: Any) -> None:
            losses.append(intermediate_result.fun)
            gradient = likelihood.gradient().reshape(1, *likelihood.shape)
            if np.linalg.norm(gradient) > tol * np.sqrt(gradient.shape[1] * (self._width + 1)):
                return
            if (
                max(
                    np.abs(self._to_slopes(gradient[..., :-1])).max(),
                    np.abs(gradient[..., -1]).max(),
                )
                <= tol
            ):
                raise StopIteration

        most = self._estimator.max_iter
        found = optimize.minimize(
            lambda point: (likelihood(point.copy())[0], likelihood.gradient()),
            self._start * (likelihood.family is poisson),
            method="L-BFGS-B",
            jac=True,
            callback=stop_if_level,
            options={"maxiter": most, "maxls": 50, "gtol": 0, "ftol": 64 * np.finfo(float).eps},
        )
        return Solution(found.x, len(losses) < most, losses)


def _fewer_columns(X: Any) -> tuple[Any, Callable[[np.ndarray], np.ndarray]]:
    """A matrix with the same penalised fit, and the way from its slopes back to those of X."""
    if sparse.issparse(X):
        used = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
        basis = sparse.eye_array(X.shape[1], format="csr")[used]
        return X[:, used].astype(float, copy=False), lambda slopes: _times(slopes, basis)
    if X.shape[1] < 2 * X.shape[0]:
        return X, np.ascontiguousarray
    # The slopes lie in the span of the rows, and the penalty does not mind a rotation.
    values, vectors = np.linalg.eigh(kernel(X, np.zeros(X.shape[1])))
    kept = values > 1e-13 * values[-1]
    vectors, lengths = vectors[:, kept], np.sqrt(values[kept])
    return vectors * lengths, lambda slopes: _times(_times(slopes / lengths, vectors.T), X)


def _times(stack: np.ndarray, matrix: Any) -> np.ndarray:
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)
