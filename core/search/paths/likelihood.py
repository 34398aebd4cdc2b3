"""The penalised likelihood of a generalised linear model, as an objective for Newton's method."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from foldwise.search.matrices import dense, row_blocks
from foldwise.search.newton import Derivatives, newton_step

# From linear scores (outputs × rows, or a stack of such) and targets:
# each row's loss, and the fitted means.
Family = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_GOOD_SHRINKAGE = 0.2


def binomial(scores: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    positive = np.maximum(scores, 0)
    normaliser = positive + np.log(1 + np.exp(-np.abs(scores)))
    return (normaliser - Y * scores)[..., 0, :], np.exp(scores - normaliser)


def multinomial(scores: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores -= scores.max(axis=-2, keepdims=True)
    means = np.exp(scores)
    total = means.sum(axis=-2)
    means /= total[..., None, :]
    return np.log(total) - np.einsum("kn,...kn->...n", Y, scores), means


def poisson(scores: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means = np.exp(scores)
    return (means - Y * scores)[..., 0, :], means


class Likelihood:
    """Mean loss + `penalty` × half the squared slopes, over (outputs × (features + 1)) values.

    It remembers its last point, so moving on to the next penalty costs no pass over the rows.
    Without an intercept, the last value of each output stays zero.
    """

    def __init__(
        self, family: Family, X: Any, Y: np.ndarray, weight: np.ndarray, intercept: bool
    ) -> None:
        self.family, self.X, self.Y, self.weight, self.intercept = family, X, Y, weight, intercept
        self.shape = len(Y), X.shape[1] + 1
        self.penalty = self.l1 = 0.0
        self.point = np.full(self.shape, np.nan).ravel()
        self._slopes = np.tile(np.r_[np.ones(X.shape[1]), 0], len(Y))
        # Dense blocks are still in the cache for the second product.
        self._blocks = [slice(None)] if sparse.issparse(X) else list(row_blocks(*X.shape))
        self._means = np.empty(Y.shape)

    def step(self, gradient: np.ndarray, hessian: Any) -> tuple[np.ndarray, float]:
        return newton_step(gradient, hessian)

    def __call__(self, point: np.ndarray) -> tuple[float, Derivatives]:
        if not np.array_equal(point, self.point):
            self._visit(point)
        value = self.loss + self.penalty * (self._slopes * point) @ point / 2
        return value, self._derivatives

    def at_each(self, penalties: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values and gradients of several points, each under its penalty, from two products."""
        scores = self._forward(self.X, points).reshape(len(points), *self.Y.shape)
        losses, residuals = self.family(scores, self.Y)
        residuals -= self.Y
        residuals *= self.weight
        gradients = self._backward(self.X, residuals.reshape(-1, len(self.weight)))
        pulls = penalties[:, None] * self._slopes * points
        values = losses @ self.weight + np.einsum("ij,ij->i", pulls, points) / 2
        return values, gradients.reshape(points.shape) + pulls

    def _derivatives(self) -> tuple[np.ndarray, Any]:
        gradient = self._gradient + self.penalty * self._slopes * self.point
        return gradient, self._hessian(gradient)

    def _hessian(self, gradient: np.ndarray) -> Any:
        raise NotImplementedError

    def _visit(self, point: np.ndarray) -> None:
        self.point, self.loss, self._gradient = point, 0.0, np.zeros_like(point)
        for rows in self._blocks:
            X = self.X if len(self._blocks) == 1 else self.X[rows]
            Y, weight = self.Y[:, rows], self.weight[rows]
            losses, means = self.family(self._forward(X, point), Y)
            self._means[:, rows] = means
            self.loss += losses @ weight
            self._gradient += self._backward(X, (means - Y) * weight)

    def _forward(self, X: Any, point: np.ndarray) -> np.ndarray:
        values = point.reshape(-1, self.shape[1])
        if sparse.issparse(X):  # one copy both transposes the slopes and sets their precision
            return (X @ np.ascontiguousarray(values[:, :-1].T, dtype=X.dtype)).T + values[:, -1:]
        return values[:, :-1] @ X.T + values[:, -1:]

    def _backward(self, X: Any, residuals: np.ndarray) -> np.ndarray:
        result = np.empty((len(residuals), self.shape[1]))
        result[:, :-1] = (
            residuals.astype(X.dtype, copy=False) if sparse.issparse(X) else residuals
        ) @ X
        result[:, -1] = residuals.sum(axis=1) * self.intercept
        return result.ravel()

    def _variances(self) -> np.ndarray:
        """Each row's weighted second derivative, for each output by itself."""
        means = self._means
        return self.weight * (means if self.family is poisson else means * (1 - means))


class NarrowLikelihood(Likelihood):
    """With the Hessian as a matrix. It costs many gradients, so BFGS mends it while that works."""

    _curvature: np.ndarray | None = None
    _last_point: np.ndarray
    _last_gradient: np.ndarray

    def _hessian(self, gradient: np.ndarray) -> np.ndarray:
        size = float(np.abs(gradient).max())
        if self._curvature is None or self._is_stale(size):
            self._curvature, self._slow_steps = self._exact_curvature(), 0
        elif self.point is not self._last_point:
            _mend(
                self._curvature, self.point - self._last_point, self._gradient - self._last_gradient
            )
        self._last_point, self._last_gradient, self._last_size = self.point, self._gradient, size
        return self._curvature + np.diag(self.penalty * self._slopes)

    def _is_stale(self, size: float) -> bool:
        moved = self.point is not self._last_point
        self._slow_steps += moved and size > _GOOD_SHRINKAGE * self._last_size
        return self._slow_steps > len(self.point) // 100

    def _exact_curvature(self) -> np.ndarray:
        outputs, width = self.shape
        curvature = np.zeros((outputs, width, outputs, width))
        variances = self._variances()
        for rows in row_blocks(self.X.shape[0], outputs * width):
            block = dense(self.X[rows])
            columns = np.vstack([block.T, np.full(len(block), float(self.intercept))])
            if outputs > 1:
                scaled = self._means[:, None, rows] * np.sqrt(self.weight[rows]) * columns
                stacked = scaled.reshape(outputs * width, -1)
                between = (stacked @ stacked.T).reshape(curvature.shape)
                between[range(outputs), :, range(outputs)] = 0
                curvature -= between
            else:
                columns *= np.sqrt(variances[0, rows])
                curvature[0, :, 0] += columns @ columns.T
        if outputs > 1:  # probabilities sum to one, so each row of blocks sums to zero
            curvature[range(outputs), :, range(outputs)] = -curvature.sum(axis=2)
        return curvature.reshape(outputs * width, -1)


def _mend(curvature: np.ndarray, step: np.ndarray, change: np.ndarray) -> None:
    expected = curvature @ step
    if step @ change > 0 and step @ expected > 0:
        curvature += np.outer(change, change / (step @ change))
        curvature -= np.outer(expected, expected / (step @ expected))


class WideLikelihood(Likelihood):
    """With the Hessian only as its product with a vector."""

    @cached_property
    def _rough(self) -> Any:
        """Single precision is twice as quick, and shapes only the steps, not where they end."""
        return self.X.astype(np.float32) if sparse.issparse(self.X) else self.X

    def _hessian(self, gradient: np.ndarray) -> LinearOperator:
        variances, ridge = self._variances(), self.penalty * self._slopes
        weighted_means = self._means * self.weight

        def product(vector: np.ndarray) -> np.ndarray:
            scores = self._forward(self._rough, vector)
            if self.family is multinomial:
                scores -= np.einsum("kn,kn->n", self._means, scores)
                scores *= weighted_means
            else:
                scores *= variances
            result = self._backward(self._rough, scores)
            result += ridge * vector
            return result

        operator = LinearOperator((len(ridge),) * 2, product, dtype=float)
        operator.preconditioner = self._preconditioner(variances.mean(axis=0))
        return operator

    def _preconditioner(self, variances: np.ndarray) -> np.ndarray:
        """Mostly the penalty, as in LIBLINEAR: the full diagonal would scatter its eigenvalue."""
        if sparse.issparse(self.X):
            squares = variances @ self.X.power(2)
        else:
            squares = np.einsum("n,np,np->p", variances, self.X, self.X)
        diagonal = self.penalty + 0.1 * np.r_[squares, variances.sum()]
        return np.tile(np.where(diagonal > 0, diagonal, 1), len(self.Y))
