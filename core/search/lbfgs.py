"""The steps of SciPy's L-BFGS for several objectives at once, which then share their products."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import optimize
from scipy.linalg.blas import daxpy, ddot

from foldwise.search.newton import Solution

# From the numbers of some objectives and a point for each: their values and gradients.
Objectives = Callable[[list[int], np.ndarray], tuple[np.ndarray, np.ndarray]]

# As fixed in L-BFGS-B, and as scikit-learn calls it.
_MEMORY = 10
_SUFFICIENT_DECREASE, _SUFFICIENT_FLATTENING = 1e-3, 0.9
_MOST_TRIALS = 50
_EPS = float(np.finfo(float).eps)
_LEAST_GAIN = 64 * _EPS


def minimise_each(
    objectives: Objectives,
    numbers: list[int],
    start: np.ndarray,
    are_level: Callable[[np.ndarray], np.ndarray],
    max_iter: int,
) -> list[Solution]:
    """Each objective from `start`, until `are_level` is true of its gradient."""
    firsts = zip(numbers, *objectives(numbers, np.tile(start, (len(numbers), 1))), strict=True)
    runs = {number: _Run(start, value, gradient) for number, value, gradient in firsts}
    for _ in range(max_iter):
        level = are_level(np.array([runs[number].gradient for number in numbers]))
        going = zip(numbers, level, strict=True)
        if not (numbers := [n for n, stops in going if not (stops or runs[n].has_stalled)]):
            break
        steps = [runs[number].first_trial() for number in numbers]
        points = np.array([runs[number].point for number in numbers]) + steps
        values, gradients = objectives(numbers, points)
        for number, step, value, gradient in zip(numbers, steps, values, gradients, strict=True):
            runs[number].advance(partial(objectives, [number]), step, value, gradient)
    return [Solution(run.point, len(run.values) < max_iter, run.values) for run in runs.values()]


class _Run:
    def __init__(self, point: np.ndarray, value: float, gradient: np.ndarray) -> None:
        self.point, self.value, self.gradient = point, value, gradient
        self.values: list[float] = []
        self.has_stalled = False
        self._pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
        self._scale = 1.0

    def first_trial(self) -> np.ndarray:
        step, shares = -self.gradient, []
        if not self.values:
            return step / np.linalg.norm(step)
        for moved, change, curvature in reversed(self._pairs):
            shares.append(ddot(moved, step) / curvature)
            step = daxpy(change, step, a=-shares[-1])
        step *= self._scale
        for moved, change, curvature in self._pairs:
            step = daxpy(moved, step, a=shares.pop() - ddot(change, step) / curvature)
        return step

    def advance(
        self, objective: Callable, step: np.ndarray, value: float, gradient: np.ndarray
    ) -> None:
        slope = ddot(self.gradient, step)
        falls = value <= self.value + _SUFFICIENT_DECREASE * slope
        if not (falls and abs(ddot(gradient, step)) <= -_SUFFICIENT_FLATTENING * slope):
            step, value, gradient = self._line_search(objective, step, value, gradient)
        change = gradient - self.gradient
        if (curvature := ddot(change, step)) > -_EPS * ddot(self.gradient, step):
            self._pairs.append((step, change, curvature))
            self._scale = curvature / ddot(change, change)
        self.has_stalled = self.value - value <= _LEAST_GAIN * max(abs(self.value), abs(value), 1)
        self.values.append(self.value)
        self.point, self.value, self.gradient = self.point + step, value, gradient

    def _line_search(
        self, objective: Callable, step: np.ndarray, value: float, gradient: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """SciPy's own: its first iteration on the line tries a length of one, as was just done."""
        seen = {0.0: (self.value, self.gradient), 1.0: (value, gradient)}

        def along(lengths: np.ndarray) -> tuple[float, float]:
            if (length := round(lengths[0], 15)) not in seen:
                [value], [gradient] = objective((self.point + length * step)[None])
                seen[length] = value, gradient
            return seen[length][0], ddot(seen[length][1], step)

        options = {"maxiter": 1, "maxls": _MOST_TRIALS, "gtol": 0}
        found = optimize.minimize(along, [0.0], method="L-BFGS-B", jac=True, options=options)
        length = round(found.x[0], 15)
        return length * step, *seen[length]
