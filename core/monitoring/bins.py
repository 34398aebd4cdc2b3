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
        present = values.dropna()
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels = sorted(present.unique())
            return cls(levels=levels) if len(levels) <= _MOST_LEVELS else cls()
        # Dates get no edges: new data is always later.
        if present.empty or not pd.api.types.is_float_dtype(values):
            return cls()
        edges = np.unique(np.quantile(present, _QUANTILES, method="inverted_cdf"))
        return cls(edges=[float(np.nextafter(edges[0], -np.inf)), *edges.tolist()])

    def tally(self, values: pd.Series) -> np.ndarray:
        """The count in each cell, then of unseen levels, then of blanks."""
        present = values.dropna()
        if self.edges is not None:
            cells = np.bincount(np.searchsorted(self.edges, present), minlength=len(self.edges) + 1)
        elif self.levels is not None:
            cells = _level_counts(present).reindex(self.levels, fill_value=0).to_numpy()
        else:
            cells = np.array([len(present)])
        return np.array([*cells, len(present) - cells.sum(), len(values) - len(present)])

    def unseen(self, values: pd.Series) -> list[str]:
        if self.levels is None:
            return []
        counts = _level_counts(values.dropna())
        return counts.index[(counts > 0) & ~counts.index.isin(self.levels)].tolist()


def _level_counts(present: pd.Series) -> pd.Series:
    counts = present.value_counts()
    return counts.set_axis(counts.index.astype(str))
