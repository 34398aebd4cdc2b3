"""Numbers and categories on one scale, for the methods that read several columns at once."""

import numpy as np

from foldwise.steps.columns import Columns, gaps_of, is_category, is_number, observed
from foldwise.steps.levels import Levels, count_levels
from foldwise.steps.summaries import mean_and_deviation

MOST_LEVELS = 20


class Design:
    """Standardised numbers and centred indicators of the most frequent levels. A gap is NaN."""

    def __init__(self, columns: Columns) -> None:
        self.units: dict[str, tuple[float, float]] = {}
        self.levels: dict[str, Levels] = {}
        self.spans: dict[str, slice] = {}
        self.width = 0
        for name, values in columns.data.items():
            if is_number(values):
                known = observed(values)
                self.units[name] = mean_and_deviation(known) if len(known) else (0.0, 0.0)
                self._add(name, 1)
            elif is_category(values) and (counts := count_levels(values, blank=False)):
                self.levels[name] = Levels(counts, max_levels=MOST_LEVELS)
                self._add(name, self.levels[name].size)

    def _add(self, name: str, width: int) -> None:
        self.spans[name] = slice(self.width, self.width + width)
        self.width += width

    def matrix(self, columns: Columns) -> np.ndarray:
        matrix = np.empty((len(columns), self.width), order="F")
        for name, (mean, deviation) in self.units.items():
            matrix[:, self.spans[name].start] = (columns.data[name] - mean) / (deviation or np.inf)
        for name, levels in self.levels.items():
            values, block = columns.data[name], matrix[:, self.spans[name]]
            block[:] = levels.locate(values)[:, None] == np.arange(levels.size)
            block -= levels.shares()
            block[gaps_of(values)] = np.nan
        return matrix

    def filled(self, columns: Columns) -> np.ndarray:
        """The matrix with each gap at its column's mean."""
        matrix = self.matrix(columns)
        matrix[np.isnan(matrix)] = 0.0
        return matrix
