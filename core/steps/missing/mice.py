"""Chained equations: each column's gaps predicted from the others, round after round."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from foldwise.steps.columns import Columns, gaps_of, is_category, is_number, observed
from foldwise.steps.design import MOST_LEVELS, Design
from foldwise.steps.levels import count_levels
from foldwise.steps.missing.imputer import Imputer
from foldwise.steps.sampling import runs, shuffled

_MOST_ROWS_FITTED = 20_000
_MOST_PREDICTORS = 60
_CELLS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class Equation:
    """A ridge regression for a number; with `shares`, a linear discriminant for a category."""

    predictors: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray
    shares: np.ndarray | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)

    def expected(self, matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
        scores = matrix[np.ix_(rows, self.predictors)] @ self.coefficients + self.intercept
        if self.shares is None:
            return np.clip(scores, *self.limits)
        return softmax(scores, axis=1) - self.shares


class Mice(Imputer):
    """Gives expected values, not random draws, so that a row always gets the same prediction.

    scikit-learn's IterativeImputer has no model for categories. One with more than
    `MOST_LEVELS` levels keeps blank as a level here.
    """

    def __init__(self, rounds: int = 5) -> None:
        self.rounds = rounds

    def takes(self, values: Any) -> bool:
        if is_category(values):
            return 0 < len(count_levels(values, blank=False)) <= MOST_LEVELS
        return is_number(values)

    def fit(self, columns: Columns, names: list[str]) -> Self:
        self.design_ = Design(columns)
        sample = columns.take(shuffled(columns)[:_MOST_ROWS_FITTED])
        matrix = self.design_.filled(sample)
        gaps = {name: gaps_of(sample.data[name]) for name in names}
        predictors = {name: _predictors(matrix, self.design_.spans[name]) for name in names}
        self.order_ = sorted(names, key=lambda name: np.count_nonzero(gaps[name]))
        self.equations_: dict[str, Equation] = {}
        for name in [name for name in self.order_ if gaps[name].any()] * self.rounds:
            self.equations_[name] = self._equation(name, matrix, ~gaps[name], predictors[name])
            self._update(name, matrix, np.flatnonzero(gaps[name]))
        # Columns that are complete here may have gaps in the rows to be scored.
        for name in (name for name in names if not gaps[name].any()):
            self.equations_[name] = self._equation(name, matrix, ~gaps[name], predictors[name])
        self.ranges_ = {n: _range(columns.data[n]) for n in names if n in self.design_.units}
        return self

    def _equation(
        self, name: str, matrix: np.ndarray, known: np.ndarray, predictors: np.ndarray
    ) -> Equation:
        X, Y = matrix[:, predictors][known], matrix[:, self.design_.spans[name]][known]
        if name not in self.design_.levels:
            return _regression(X, Y, predictors)
        shares = self.design_.levels[name].shares()
        return _discriminant(X, (Y + shares).round(), predictors, shares)

    def _update(self, name: str, matrix: np.ndarray, rows: np.ndarray) -> None:
        matrix[rows, self.design_.spans[name]] = self.equations_[name].expected(matrix, rows)

    def fill(self, columns: Columns, gaps: dict[str, np.ndarray]) -> dict[str, Any]:
        receivers = np.flatnonzero(np.logical_or.reduce(list(gaps.values())))
        found: dict[str, list[np.ndarray]] = {name: [] for name in self.order_ if name in gaps}
        for chunk in runs(receivers, _CELLS_AT_ONCE // self.design_.width):
            matrix = self.design_.filled(columns.take(chunk))
            rows = {name: np.flatnonzero(gaps[name][chunk]) for name in found}
            for name in list(found) * self.rounds:
                self._update(name, matrix, rows[name])
            for name, parts in found.items():
                parts.append(self._values(name, matrix[rows[name], self.design_.spans[name]]))
        return {name: np.concatenate(parts) for name, parts in found.items()}

    def _values(self, name: str, block: np.ndarray) -> np.ndarray:
        if name in self.design_.levels:
            levels = self.design_.levels[name]
            return np.array(list(levels.positions), object)[(block + levels.shares()).argmax(1)]
        mean, deviation = self.design_.units[name]
        return np.clip(mean + deviation * block[:, 0], *self.ranges_[name])

    def learned(self) -> pd.DataFrame:
        fills = [f"from {len(self.equations_[name].predictors)} terms" for name in self.order_]
        return pd.DataFrame({"column": self.order_, "fill": fills})


def _range(values: np.ndarray) -> tuple[float, float]:
    known = observed(values)
    return (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)


def _predictors(matrix: np.ndarray, own: slice) -> np.ndarray:
    """The other columns' terms; in a wide table, those that vary with this column most."""
    others = np.delete(np.arange(matrix.shape[1]), own)
    if len(others) <= _MOST_PREDICTORS:
        return others
    head = matrix[:2000]  # the rows are shuffled
    strength = np.abs(head[:, own].T @ head).max(0)[others]
    return np.sort(others[np.argsort(-strength, kind="stable")[:_MOST_PREDICTORS]])


def _regression(X: np.ndarray, Y: np.ndarray, predictors: np.ndarray) -> Equation:
    n, p = X.shape
    if n < 2 or not p or not np.ptp(Y):
        return Equation(predictors, np.zeros((p, 1)), np.zeros(1))
    centre = X.mean(0)
    X, y = X - centre, Y[:, 0] - Y.mean()
    spread, axes = np.linalg.eigh(X.T @ X)
    spread, along = np.maximum(spread, 0), axes.T @ (X.T @ y)
    # The penalty with the greatest marginal likelihood, so that noise is not fitted.
    penalties = np.logspace(-3, 7, 41)[:, None]
    left = np.maximum(y @ y - (along**2 / (spread + penalties)).sum(1), 1e-12 * (y @ y))
    cost = (n - 1) * np.log(left) + np.log1p(spread / penalties).sum(1)
    coefficients = (axes @ (along / (spread + penalties[cost.argmin()])))[:, None]
    return Equation(
        predictors, coefficients, Y.mean() - centre @ coefficients, limits=(Y.min(), Y.max())
    )


def _discriminant(
    X: np.ndarray, members: np.ndarray, predictors: np.ndarray, shares: np.ndarray
) -> Equation:
    n, p = X.shape
    rows = members.sum(0)
    means = members.T @ X / (rows[:, None] + 1)  # a rare level's mean is drawn to the centre
    within = X - members @ means
    covariance = (within.T @ within + (p + 1) * np.eye(p)) / (n + p + 1)
    coefficients = np.linalg.solve(covariance, means.T)
    intercept = np.log(shares) - 0.5 * (means.T * coefficients).sum(0)
    return Equation(predictors, coefficients, intercept, shares)
