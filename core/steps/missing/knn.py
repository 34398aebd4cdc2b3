"""Gaps filled from the nearest training rows."""

from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.steps.columns import Columns, gaps_of, is_category, is_number
from foldwise.steps.design import Design
from foldwise.steps.levels import Levels, count_levels
from foldwise.steps.missing.imputer import Imputer
from foldwise.steps.missing.simple import Mean, mode_of
from foldwise.steps.sampling import runs, shuffled

MOST_DONORS = 5000
_DONORS_FOR_EACH_COLUMN = 100
_DISTANCES_AT_ONCE = 1_000_000
_GRID = 2.0**16
_FARTHEST = 64.0


class Knn(Imputer):
    """The neighbours' mean, or their most frequent level.

    Distances are over the standardised columns that both rows have, as in scikit-learn's
    KNNImputer. Donors are a seeded sample of `MOST_DONORS` rows, topped up for sparse columns.
    """

    def __init__(self, neighbors: int = 5) -> None:
        self.neighbors = neighbors

    def takes(self, values: Any) -> bool:
        return is_number(values) or is_category(values)

    def fit(self, columns: Columns, names: list[str]) -> Self:
        self.design_ = Design(columns)
        donors = columns.take(_donors(columns, names))
        self.points_ = self._points(donors).astype(np.float32)
        self.gifts_: dict[str, tuple[np.ndarray, np.ndarray, list[Any] | None]] = {}
        self.fallbacks_ = {}
        for name in names:
            values = donors.data[name]
            givers = np.flatnonzero(~gaps_of(values))
            if is_number(values):
                self.gifts_[name] = givers, values[givers], None
                self.fallbacks_[name] = Mean().overall(columns.data[name])
            else:
                counts = count_levels(values, blank=False)
                self.gifts_[name] = givers, Levels(counts).locate(values[givers]), list(counts)
                self.fallbacks_[name] = mode_of(columns.data[name])
        return self

    def _points(self, columns: Columns) -> np.ndarray:
        # On this grid the sums below are exact, so ties fall the same way alone as in a batch.
        points = np.clip(self.design_.matrix(columns), -_FARTHEST, _FARTHEST)
        return np.round(points * _GRID) / _GRID

    def _terms(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per column whether it is present and its squared length, and the points without gaps."""
        starts = [span.start for span in self.design_.spans.values()]
        filled = np.nan_to_num(points.astype(float))
        present = ~np.isnan(points[:, starts])
        return present.astype(float), np.add.reduceat(filled**2, starts, axis=1), filled

    def fill(self, columns: Columns, gaps: dict[str, np.ndarray]) -> dict[str, Any]:
        fills: dict[str, Any] = {name: self.fallbacks_[name] for name in gaps}
        found: dict[str, list[np.ndarray]] = {n: [] for n in gaps if len(self.gifts_[n][0])}
        if not found:
            return fills
        present, squares, points = self._terms(self.points_)
        donors = np.hstack([squares, present, -2 * points]).T
        receivers = np.flatnonzero(np.logical_or.reduce([gaps[name] for name in found]))
        for rows in runs(receivers, _DISTANCES_AT_ONCE // len(points)):
            distances = self._distances(columns.take(rows), donors, present)
            for name, parts in found.items():
                parts.append(self._from_nearest(name, distances[gaps[name][rows]]))
        return fills | {name: np.concatenate(parts) for name, parts in found.items()}

    def _distances(self, rows: Columns, donors: np.ndarray, present: np.ndarray) -> np.ndarray:
        """The mean squared difference over shared columns; infinite where there are none."""
        terms = self._terms(self._points(rows))
        shared = terms[0].astype(np.float32) @ present.T.astype(np.float32)
        totals = (np.hstack(terms) @ donors).astype(np.float32)
        return np.divide(totals, shared, out=np.full_like(totals, np.inf), where=shared > 0)

    def _from_nearest(self, name: str, distances: np.ndarray) -> np.ndarray:
        givers, gifts, labels = self.gifts_[name]
        distances = distances.take(givers, axis=1)
        k = min(self.neighbors, len(givers))
        nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
        counted = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
        offered = gifts[nearest]
        if labels is None:
            fills = (offered * counted).sum(1) / np.maximum(counted.sum(1), 1)
        else:
            fills = np.array(labels, object)[_majority(offered, counted, len(labels))]
        fills[~counted.any(1)] = self.fallbacks_[name]
        return fills

    def learned(self) -> pd.DataFrame:
        fills = [f"from {len(givers)} donors" for givers, _, _ in self.gifts_.values()]
        return pd.DataFrame({"column": list(self.gifts_), "fill": fills})


def _donors(columns: Columns, names: list[str]) -> np.ndarray:
    order = shuffled(columns)
    chosen = np.arange(len(order)) < MOST_DONORS
    for name in names:
        givers = np.flatnonzero(~gaps_of(columns.data[name])[order])
        chosen[givers[:_DONORS_FOR_EACH_COLUMN]] = True
    return order[chosen]


def _majority(offered: np.ndarray, counted: np.ndarray, n_levels: int) -> np.ndarray:
    """Each row's most frequent level, the first in order among equals."""
    votes = np.zeros((len(offered), n_levels), np.int32)
    np.add.at(votes, (np.arange(len(offered))[:, None], offered), counted)
    return votes.argmax(1)
