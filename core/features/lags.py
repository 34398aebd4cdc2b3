"""Earlier values of one column, looked up by series and time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer


@dataclass(frozen=True)
class Lagged:
    """What is derived from one column, using nothing later than `horizon` periods before a row."""

    column: str
    horizon: int
    tolerance: float  # in periods
    lags: tuple[int, ...]
    windows: tuple[int, ...] = ()
    statistics: tuple[str, ...] = ()

    @property
    def reach(self) -> int:
        """How many periods back the oldest value used can lie."""
        return max([*self.lags, self.horizon + max(self.windows, default=1) - 1])

    def lag_name(self, lag: int) -> str:
        return f"{self.column}_lag{lag}"

    def rolling_names(self) -> dict[str, tuple[int, str]]:
        return {f"{self.column}_{s}{w}": (w, s) for w in self.windows for s in self.statistics}

    def names(self) -> list[str]:
        return [*map(self.lag_name, self.lags), *self.rolling_names()]

    def derive(self, known: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
        """The new columns for `rows` (series, period), from `known` (series, period, value)."""
        timeline = _Timeline(known, rows, self.tolerance)
        last = timeline.latest(self.horizon)
        columns = {}
        for lag in self.lags:
            found = timeline.latest(lag)
            columns[self.lag_name(lag)] = timeline.values(np.where(found < 0, last, found))
        for name, (window, statistic) in self.rolling_names().items():
            rolled = timeline.rolling(self.horizon, window, statistic)
            when_empty = np.asarray(timeline.values(last)) * (statistic != "std")
            columns[name] = np.where(np.isnan(rolled), when_empty, rolled)
        return columns

    def tail(self, known: pd.DataFrame) -> pd.DataFrame:
        """The values that rows after the end of each series can still need."""
        ordered = known.sort_values("period", kind="stable")
        periods = ordered.groupby("series")["period"]
        replaced_at = periods.shift(-1).fillna(np.inf)
        return ordered[replaced_at > periods.transform("max") - self.reach].reset_index(drop=True)

    def lacking(self, stretches: list[pd.DataFrame], rows: pd.DataFrame) -> np.ndarray:
        """Which rows reach outside every stretch of known values. Holes inside one do not count."""
        spans = [
            known.groupby("series")["period"].agg(["min", "max"]).reindex(rows["series"]).to_numpy()
            for known in stretches
        ]
        needed = (
            rows["period"].to_numpy()[:, None]
            + self.tolerance
            - np.array([self.horizon, *self.lags, self.reach])
        )
        inside = [(needed >= s[:, :1]) & (needed < s[:, 1:] + 1) for s in spans]
        return ~np.any(inside, axis=0).all(axis=1)


class _Timeline:
    """All series laid end to end on one axis, so that one binary search serves them all."""

    def __init__(self, known: pd.DataFrame, rows: pd.DataFrame, tolerance: float) -> None:
        series, _ = pd.factorize(pd.concat([known["series"], rows["series"]]))
        periods = pd.concat([known["period"], rows["period"]])
        periods = (periods - periods.min()).to_numpy()
        starts = series * (np.ceil(np.nanmax(periods, initial=0)) + 2)
        places, count = starts + periods, len(known)
        order = np.argsort(places[:count], kind="stable")
        self._values = known["value"].array.take(order)
        self._known = places[order]
        self._rows = np.nan_to_num(places[count:], nan=-np.inf) + tolerance
        self._first = np.searchsorted(self._known, starts[count:] - 1)

    def _end(self, periods_back: int) -> np.ndarray:
        """For each row, the position after its series' values that are at least this old."""
        end = np.searchsorted(self._known, self._rows - periods_back, side="right")
        return np.maximum(end, self._first)

    def latest(self, periods_back: int) -> np.ndarray:
        """The position of the latest value that is at least this old, or -1."""
        end = self._end(periods_back)
        return np.where(end > self._first, end - 1, -1)

    def values(self, positions: np.ndarray) -> Any:
        return self._values.take(positions, allow_fill=True)

    def rolling(self, periods_back: int, window: int, statistic: str) -> np.ndarray:
        start, end = self._end(periods_back + window), self._end(periods_back)
        order = np.lexsort((start, end))
        # pandas wants as many windows as values, so the shorter of the two is padded.
        size = max(len(order), len(self._values))
        values = pd.Series(self._values, dtype=float).reindex(range(size))
        bounds = [np.pad(edge[order], (size - len(order), 0)) for edge in (start, end)]
        windows = values.rolling(_Windows(bounds=bounds), min_periods=1)
        rolled = windows.std(ddof=0) if statistic == "std" else windows.agg(statistic)
        result = np.empty(len(order))
        result[order] = rolled.to_numpy()[size - len(order) :]
        return result


class _Windows(BaseIndexer):
    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        start, end = self.bounds
        return start, end
