"""Cuts along a time column. Rows with the same time are never parted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError

Masks = tuple[np.ndarray, np.ndarray]


class Timeline:
    def __init__(self, times: pd.Series, gap: int) -> None:
        declared = isinstance(times.dtype, pd.CategoricalDtype) and times.cat.ordered
        if not declared and times.dtype.kind not in "Mmiuf":
            raise FoldwiseError(
                f"split.time: '{times.name}' holds neither dates nor numbers, so it has no order. "
                "Give its type, or its levels from earliest to latest, under columns."
            )
        self.ticks, distinct = pd.factorize(times, sort=True)
        self._name, self._length, self._gap = times.name, len(distinct), gap

    def last(self, share: float) -> Masks:
        """The earlier rows, and the latest `share` of all."""
        rows_before = np.cumsum(np.bincount(self.ticks))[:-1]
        if not len(rows_before):
            raise FoldwiseError(f"split.time: '{self._name}' has one value. Name another column.")
        start = np.abs(rows_before - (1 - share) * len(self.ticks)).argmin() + 1
        return self._cut(int(start), self._length)

    def windows(self, count: int) -> Iterator[Masks]:
        """Equal stretches of time, each with all that came before, as in TimeSeriesSplit."""
        size = self._length // (count + 1)
        first = self._length - count * size
        if not size or first <= self._gap:
            raise FoldwiseError(
                f"The {self._length} training times in '{self._name}' are too few for {count} "
                f"folds with a gap of {self._gap}. Lower split.folds or split.gap."
            )
        return (self._cut(start, start + size) for start in range(first, self._length, size))

    def _cut(self, start: int, stop: int) -> Masks:
        return self.ticks < start - self._gap, (self.ticks >= start) & (self.ticks < stop)
