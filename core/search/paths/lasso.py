"""Lasso and elastic net: coordinate descent on a shared matrix of products, not on the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.search.matrices import dense, gram
from foldwise.search.paths.base import Problem, is_count
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample
from foldwise.search.quadratic import Quadratic, widened

_ROWS_PER_COLUMN_FOR_COLD_STARTS = 20
_FEW_COLUMNS = 150
_FEW_CELLS = 100_000
_MOST_SPARSE_CELLS = 20_000_000
_MOST_SPARSE_COLUMNS = 2_000
_SLOW_SWEEPS = 250
_WEAK_PENALTY = 0.02  # of the one that removes every column

Step = tuple[np.ndarray, int]  # slopes, and the sweeps that they took


class LassoPath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        return (
            super().accepts(estimator)
            and estimator.selection == "cyclic"
            and isinstance(estimator.precompute, bool)
            and is_count(estimator.max_iter)
        )

    def suits(self, estimator: Any, problem: Problem) -> bool:
        n, p = problem.matrix.shape
        too_big = n * p > _MOST_SPARSE_CELLS and p > min(n, _MOST_SPARSE_COLUMNS)
        if not problem.has_one_target or (sparse.issparse(problem.matrix) and too_big):
            return False
        stops_early = estimator.max_iter < 1000 or estimator.tol > 1e-4
        return _starts_cold(n, p) or not (problem.faithful and stops_early)

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, faithful: bool
    ) -> Coefficients:
        n, p = sample.X.shape
        weight = None if sample.weight is None else sample.weight / sample.weight.mean()
        root = np.ones(n) if weight is None else np.sqrt(weight)
        x_mean, y_mean = sample.centres(sample.y, estimator.fit_intercept)
        y = sample.y - y_mean
        walk = _Walk(estimator, y * root)
        cold = _starts_cold(n, p) if faithful else p <= _FEW_COLUMNS
        if n >= p or _starts_cold(n, p):
            products, moments = gram(sample.X, y[:, None], weight, x_mean)
            steps = walk.on_all_columns(values[::-1], products, moments[:, 0], cold)
        else:
            columns = np.ascontiguousarray((dense(sample.X) - x_mean).T * root)
            steps = walk.on_working_sets(values[::-1], columns)
        found, sweeps = zip(*reversed(list(steps)), strict=True)
        slopes = np.array(found)[:, None, :]
        converged = [taken < estimator.max_iter for taken in sweeps]
        provisional = None
        if faithful and not cold:
            # A cold start may not finish where a warm one was slow, nor at any weaker penalty,
            # nor where a wide table is all but interpolated.
            slow = np.maximum.accumulate(sweeps[::-1])[::-1] > _SLOW_SWEEPS
            strongest = np.abs(sample.X.T @ (y * root**2)).max() / n
            weak = values * estimator.l1_ratio < _WEAK_PENALTY * strongest
            provisional = list(slow | (weak & (2 * p > n)))
        return Coefficients(slopes, y_mean - slopes @ x_mean, sweeps, converged, provisional)


def _starts_cold(n: int, p: int) -> bool:
    """From zero, the sweeps are the estimator's own, and on a narrow table they cost little."""
    small = max(n, p) * p <= _FEW_CELLS
    return small or p <= _FEW_COLUMNS or n >= _ROWS_PER_COLUMN_FOR_COLD_STARTS * p


class _Walk:
    """From penalty to penalty. Once descent has been slow, pivots give it a better start."""

    def __init__(self, estimator: Any, y: np.ndarray) -> None:
        self._estimator, self._y, self._was_slow = estimator, y, False

    def on_all_columns(
        self, alphas: np.ndarray, products: np.ndarray, moments: np.ndarray, cold: bool
    ) -> Iterator[Step]:
        slopes = np.zeros(len(moments))
        for alpha in alphas:
            start = np.zeros_like(slopes) if cold else slopes
            slopes, sweeps = self._descend(alpha, products, moments, start)
            yield slopes, sweeps

    def on_working_sets(self, alphas: np.ndarray, columns: np.ndarray) -> Iterator[Step]:
        """Solve on the few columns in use, and add others until none would enter the model."""
        estimator, y, slopes = self._estimator, self._y, np.zeros(len(columns))
        moments = pull = columns @ y
        for alpha in alphas:
            threshold = alpha * estimator.l1_ratio * len(y)
            working = np.flatnonzero(slopes)
            sweeps: list[int] = []
            # No sweep means that the tolerance was met with the worst offenders in the set.
            while all(sweeps):
                wider = widened(working, (pull if estimator.positive else np.abs(pull)) - threshold)
                if len(wider) == (len(working) if sweeps else 0):
                    break
                working, chosen = wider, columns[wider]
                slopes[working], taken = self._descend(
                    alpha, chosen @ chosen.T, moments[working], slopes[working]
                )
                sweeps.append(taken)
                pull = columns @ (y - slopes[working] @ chosen)
            yield slopes.copy(), max(sweeps, default=0)

    def _descend(
        self, alpha: float, products: np.ndarray, moments: np.ndarray, start: np.ndarray
    ) -> Step:
        estimator, total = self._estimator, alpha * len(self._y)
        l1, l2 = total * estimator.l1_ratio, total * (1 - estimator.l1_ratio)
        length = float(np.linalg.norm(self._y))
        quadratic = Quadratic(products, moments, length, l1, l2, estimator.positive)
        if self._was_slow and start.any():
            start = quadratic.pivot(start)
        slopes, sweeps = quadratic.descend(start, estimator.tol, estimator.max_iter)
        self._was_slow |= sweeps > _SLOW_SWEEPS
        return slopes, sweeps
