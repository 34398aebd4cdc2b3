"""Lasso and elastic net: coordinate descent on a shared matrix of products, not on the rows."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import enet_path

from foldwise.search.matrices import dense, gram
from foldwise.search.paths.base import Problem, is_count
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample

_ROWS_PER_COLUMN_FOR_COLD_STARTS = 20
_FEW_COLUMNS = 150
_FEW_CELLS = 100_000
_MOST_SPARSE_CELLS = 20_000_000
_MOST_SPARSE_COLUMNS = 2_000
_FIRST_WORKING_SET = 50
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
        if n >= p or _starts_cold(n, p):
            products, moments = gram(sample.X, y[:, None], weight, x_mean)
            steps = _on_all_columns(estimator, values[::-1], products, moments[:, 0], y * root)
        else:
            columns = np.ascontiguousarray((dense(sample.X) - x_mean).T * root)
            steps = _on_working_sets(estimator, values[::-1], columns, y * root)
        with config_context(skip_parameter_validation=True):
            found, sweeps = zip(*reversed(list(steps)), strict=True)
        slopes = np.array(found)[:, None, :]
        converged = [taken < estimator.max_iter for taken in sweeps]
        provisional = None
        if faithful and not _starts_cold(n, p):
            # A cold start may not finish where a warm one was slow, nor at any weaker penalty,
            # nor where a wide table is all but interpolated.
            slow = np.maximum.accumulate(sweeps[::-1])[::-1] > estimator.max_iter / 4
            strongest = np.abs(sample.X.T @ (y * root**2)).max() / n
            weak = values * estimator.l1_ratio < _WEAK_PENALTY * strongest
            provisional = list(slow | (weak & (2 * p > n)))
        return Coefficients(slopes, y_mean - slopes @ x_mean, sweeps, converged, provisional)


def _starts_cold(n: int, p: int) -> bool:
    """From zero, the sweeps are the estimator's own, and on a narrow table they cost little."""
    small = max(n, p) * p <= _FEW_CELLS
    return small or p <= _FEW_COLUMNS or n >= _ROWS_PER_COLUMN_FOR_COLD_STARTS * p


def _on_all_columns(
    estimator: Any, alphas: np.ndarray, products: np.ndarray, moments: np.ndarray, y: np.ndarray
) -> Iterator[Step]:
    slopes = np.zeros(len(moments))
    for alpha in alphas:
        start = np.zeros_like(slopes) if _starts_cold(len(y), len(slopes)) else slopes
        slopes, sweeps = _descend(estimator, alpha, products, moments, y, start)
        yield slopes, sweeps


def _on_working_sets(
    estimator: Any, alphas: np.ndarray, columns: np.ndarray, y: np.ndarray
) -> Iterator[Step]:
    """Solve on the few columns in use, and add others until none would enter the model."""
    slopes = np.zeros(len(columns))
    moments = pull = columns @ y
    for alpha in alphas:
        threshold = alpha * estimator.l1_ratio * len(y)
        working, sweeps = np.flatnonzero(slopes), 0
        for attempt in count():
            excess = (pull if estimator.positive else np.abs(pull)) - threshold
            excess[working] = 0
            entering = np.argsort(-excess)[: max(_FIRST_WORKING_SET, len(working))]
            entering = entering[excess[entering] > 0]
            working = np.union1d(working, entering)
            if not len(working) or (attempt and not len(entering)):
                break
            chosen = columns[working]
            products = chosen @ chosen.T
            slopes[working], sweeps = _descend(
                estimator, alpha, products, moments[working], y, slopes[working]
            )
            pull = columns @ (y - slopes[working] @ chosen)
        yield slopes.copy(), sweeps


def _descend(
    estimator: Any,
    alpha: float,
    products: np.ndarray,
    moments: np.ndarray,
    y: np.ndarray,
    start: np.ndarray,
) -> Step:
    # Given the products, enet_path reads only the shape of X.
    shape_only = np.broadcast_to(0.0, (len(y), len(start)))
    _, slopes, _, sweeps = enet_path(
        shape_only,
        y,
        l1_ratio=estimator.l1_ratio,
        alphas=[alpha],
        precompute=products,
        Xy=np.ascontiguousarray(moments),
        coef_init=start.copy(),
        positive=estimator.positive,
        tol=estimator.tol,
        max_iter=estimator.max_iter,
        return_n_iter=True,
        check_input=False,
    )
    return slopes[:, 0], sweeps[0]
