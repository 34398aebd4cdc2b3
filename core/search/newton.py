"""Newton's method with a line search, for every likelihood that we fit ourselves."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import LinAlgError
from scipy.linalg.blas import daxpy
from scipy.linalg.lapack import dposv

Derivatives = Callable[[], tuple[np.ndarray, Any]]
Objective = Callable[[np.ndarray], tuple[float, Derivatives]]

_SUFFICIENT_DECREASE = 1e-4
_MOST_HALVINGS = 50
_MOST_CONJUGATE_STEPS = 250


class Solution(NamedTuple):
    point: np.ndarray
    converged: bool
    values: list[float]  # at the start of each iteration

    @property
    def iterations(self) -> int:
        return len(self.values)


def newton_step(gradient: np.ndarray, hessian: Any) -> tuple[np.ndarray, float]:
    """The step, and the objective's slope along it.

    The Hessian is a matrix, or a LinearOperator with a `preconditioner`, a positive diagonal.
    """
    solve = _by_cholesky if isinstance(hessian, np.ndarray) else _by_conjugate_gradients
    step = solve(hessian, -gradient)
    return step, gradient @ step


def minimise(
    objective: Objective,
    start: np.ndarray,
    *,
    tol: float = 1e-6,
    max_iter: int = 100,
    propose: Callable[[np.ndarray, Any], tuple[np.ndarray, float]] = newton_step,
) -> Solution:
    """Minimise until a step is shorter than `tol` in the Hessian's norm, which has no units.

    `objective(point)` gives the value and a function for the gradient and the Hessian.
    """
    point = np.asarray(start, dtype=float)
    value, derivatives = objective(point)
    values: list[float] = []
    for _ in range(max_iter):
        values.append(float(value))
        step, slope = propose(*derivatives())
        # The second bound is a gain too small to be seen in the value.
        if -slope <= max(tol**2, 1e-14 * abs(value)):
            return Solution(point + step, True, values)
        for _ in range(_MOST_HALVINGS):
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                trial, derivatives = objective(point + step)
            if trial <= value + _SUFFICIENT_DECREASE * slope:
                break
            step, slope = step / 2, slope / 2
        else:
            return Solution(point, False, values)
        point, value = point + step, trial
    return Solution(point, False, values)


def _by_cholesky(hessian: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Damped only as much as a singular or indefinite Hessian needs."""
    diagonal = np.abs(hessian.diagonal())
    diagonal = np.where(diagonal > 0, diagonal, 1)
    for damping in (1e-12, 1e-9, 1e-6, 1e-3, 1.0, 1e3, 1e6):
        damped = hessian.copy()
        damped.flat[:: len(right) + 1] += damping * diagonal
        _, solution, failed = dposv(damped.T, right, lower=True, overwrite_a=True)
        if not failed and np.isfinite(solution).all():
            return solution
    raise LinAlgError("The likelihood has no finite curvature; scale the columns.")


def _by_conjugate_gradients(hessian: Any, right: np.ndarray) -> np.ndarray:
    """A rough solution, which is all that a Newton step needs."""
    inverse = 1 / hessian.preconditioner
    solution, residual = np.zeros_like(right), right.copy()
    direction = residual * inverse
    size = first_size = residual @ direction
    for _ in range(_MOST_CONJUGATE_STEPS):
        if size <= 0.05 * first_size:
            break
        product = hessian.matvec(direction)
        if (curvature := direction @ product) <= 0:
            return solution if solution.any() else direction
        solution = daxpy(direction, solution, a=size / curvature)
        residual = daxpy(product, residual, a=-size / curvature)
        scaled = residual * inverse
        size, previous = residual @ scaled, size
        direction = daxpy(direction, scaled, a=size / previous)
    return solution
