"""Dates as features: a trend, and the calendar's cycles."""

from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.steps.encoding.encoder import Encoder

_DAY = 86_400
_YEAR_IN_DAYS = 365.2425
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WAVES = {"year": 2, "day": 3}


class Calendar(Encoder):
    """Days since 1970, and each cycle that the training dates go through.

    Trees get month, day, weekday and hour as numbers, with gaps kept. Other models get waves for
    the year and the day, weekday dummies, and the training mean with a flag for a gap.
    """

    def __init__(self, gaps: bool = False) -> None:
        self.gaps = gaps

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        self.fit_transform(column)
        return self

    def fit_transform(self, column: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        blank = np.isnat(column)
        self.cycles_ = _cycles(_seconds(column)[~blank])
        self.flagged_ = not self.gaps and 0 < blank.sum() < len(blank)
        features = self._features(column, blank)
        self.names_ = list(features)
        known = ~blank if blank.any() else slice(None)
        self.means_ = [0.0 if blank.all() else values[known].mean() for values in features.values()]
        return self._matrix(features, blank)

    def transform(self, column: Any) -> np.ndarray:
        blank = np.isnat(column)
        return self._matrix(self._features(column, blank), blank)

    def _features(self, column: np.ndarray, blank: np.ndarray) -> dict[str, np.ndarray]:
        seconds = np.where(blank, 0, _seconds(column))
        describe = _fields if self.gaps else _waves
        return {"days": seconds / _DAY} | describe(seconds, self.cycles_)

    def _matrix(self, features: dict[str, np.ndarray], blank: np.ndarray) -> np.ndarray:
        matrix = np.array([*features.values(), *[blank] * int(self.flagged_)], float).T
        matrix[blank, : len(features)] = np.nan if self.gaps else self.means_
        return matrix

    def names(self, column: str) -> list[str]:
        return [f"{column}:{name}" for name in self.names_ + ["missing"] * int(self.flagged_)]

    def learned(self) -> pd.DataFrame:
        return pd.DataFrame({"part": ["trend", *self.cycles_]})


def _seconds(column: np.ndarray) -> np.ndarray:
    return column.astype("datetime64[s]").astype(np.int64)


def _cycles(seconds: np.ndarray) -> list[str]:
    """A cycle counts once the dates cover it and vary within it; else it only mimics the trend."""
    if not len(seconds):
        return []
    days = seconds // _DAY
    span = np.ptp(seconds) / _DAY
    dates = np.flatnonzero(np.bincount(days - days.min())) + days.min()
    step = np.diff(dates).min() if len(dates) > 1 else 0
    varies = {
        "year": span >= 330 and step < 360,
        "month": span >= 56 and step < 28,
        "week": span >= 6 and step < 7,
        "day": span >= 0.9 and np.ptp(seconds - days * _DAY) > 0,
    }
    return [cycle for cycle, found in varies.items() if found]


def _weekday(seconds: np.ndarray) -> np.ndarray:
    return (seconds // _DAY + 3) % 7  # 1 January 1970 was a Thursday


def _fields(seconds: np.ndarray, cycles: list[str]) -> dict[str, np.ndarray]:
    days = seconds // _DAY
    first = days.min() if len(days) else 0
    # The calendar is worked out once for each day in the range, not for each row.
    dates = np.arange(first, days.max(initial=first) + 1).astype("datetime64[D]")
    places = days - first
    fields = {}
    if "year" in cycles:
        fields["month"] = (dates.astype("datetime64[M]").astype(int) % 12 + 1).take(places)
        fields["day of year"] = (dates - dates.astype("datetime64[Y]")).astype(int).take(places) + 1
    if "month" in cycles:
        fields["day"] = (dates - dates.astype("datetime64[M]")).astype(int).take(places) + 1
    if "week" in cycles:
        fields["weekday"] = _weekday(seconds)
    if "day" in cycles:
        fields["hour"] = (seconds - days * _DAY) / 3600
    return fields


def _waves(seconds: np.ndarray, cycles: list[str]) -> dict[str, np.ndarray]:
    features = {}
    for cycle, period in (("year", _YEAR_IN_DAYS * _DAY), ("day", _DAY)):
        if cycle in cycles:
            turn = wave = np.exp(2j * np.pi * (seconds % period / period))
            for k in range(1, _WAVES[cycle] + 1):
                # Rounding noise at a wave's zeros must not be scaled up into a signal.
                features[f"{cycle} sin {k}"] = wave.imag.round(12)
                features[f"{cycle} cos {k}"] = wave.real.round(12)
                wave = wave * turn
    if "week" in cycles:
        weekday = _weekday(seconds)
        features |= {name: weekday == day for day, name in enumerate(_WEEKDAYS) if day}
    return features
