"""Counting a column's values in cells that were fixed at training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_QUANTILES = np.linspace(0, 1, 21)
_MOST_LEVELS = 50_000

# The last two cells of every tally.
NEW, MISSING = -2, -1


@dataclass(frozen=True)
class Bins:
    """Numbers have edges and categories levels. With neither, only blanks are told apart."""

    edges: list[float] | None = None
    levels: list[str] | None = None

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels = sorted(_level_counts(values).index)
            return cls(levels=levels) if len(levels) <= _MOST_LEVELS else cls()
        # Dates get no edges: new data is always later.
        if not pd.api.types.is_float_dtype(values) or not len(present := _in_order(values)):
            return cls()
        ranks = np.ceil(_QUANTILES * len(present)).astype(int).clip(1) - 1
        edges = np.unique(present[ranks])
        return cls(edges=[float(np.nextafter(edges[0], -np.inf)), *edges.tolist()])

    def tally(self, values: pd.Series) -> np.ndarray:
        """The count in each cell, then of unseen levels, then of blanks."""
        if self.edges is not None:
            present = len(ordered := _in_order(values))
            cells = np.diff([0, *ordered.searchsorted(self.edges, "right").tolist(), present])
        elif self.levels is not None:
            present = values.count()
            cells = _level_counts(values).reindex(self.levels, fill_value=0).to_numpy()
        else:
            cells = np.array([present := values.count()])
        return np.array([*cells.tolist(), present - cells.sum(), len(values) - present])

    def unseen(self, values: pd.Series) -> list[str]:
        if self.levels is None:
            return []
        return _level_counts(values).index.difference(self.levels).tolist()


def _in_order(values: pd.Series) -> np.ndarray:
    """Without the blanks. Sorting is quicker than finding quantiles, or each value's cell."""
    ordered = np.sort(values.to_numpy(float))
    return ordered[: ordered.searchsorted(np.nan)]


def _level_counts(values: pd.Series) -> pd.Series:
    """Of the levels that occur."""
    counts = values.value_counts()
    counts = counts[counts > 0]
    return counts.set_axis(counts.index.astype(str))
