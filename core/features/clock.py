"""Measures time in periods."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError

Unit = Literal["number", "microsecond", "month", "business day"]

# Times this share of the usual step apart count as equal: clocks drift and decimals are rounded.
TOLERANCE = 0.1

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DAY = 86_400e6
_LENGTHS = {"D": _DAY, "h": 3600e6, "min": 60e6, "s": 1e6}
_FEWEST_BUSINESS_DAYS = 10


@dataclass(frozen=True)
class Clock:
    unit: Unit
    step: float = 1

    def periods(self, times: pd.Series) -> np.ndarray:
        """Each time as a number of periods since a fixed origin; NaN where blank."""
        known = times.notna().to_numpy()
        ticks = np.full(len(times), np.nan)
        ticks[known] = self._ticks(times[known])
        return ticks / self.step

    def _ticks(self, times: pd.Series) -> np.ndarray:
        if self.unit == "number":
            return times.to_numpy(float)
        if self.unit == "business day":
            return np.busday_count("1970-01-01", times.to_numpy("datetime64[D]"))
        return times.to_numpy(f"datetime64[{'M' if self.unit == 'month' else 'us'}]").astype(int)

    def __str__(self) -> str:
        """The period, as `forecast.period` would name it."""
        if self.unit == "number":
            return f"{self.step:g}"
        if self.unit != "microsecond":
            return f"{self.step:g} {self.unit}{'' if self.step == 1 else 's'}"
        name, length = next(((n, u) for n, u in _LENGTHS.items() if self.step >= u), ("us", 1))
        return f"{self.step / length:.4g}{name}"


def clock_for(times: pd.Series, series: np.ndarray, period: float | str | None) -> Clock:
    """The clock that the recipe names, or else the one that the rows keep."""
    is_date = pd.api.types.is_datetime64_dtype(times)
    if period is not None:
        return _named(period, is_date, times.name)
    if not is_date:
        return _with_usual_step("number", times, series)
    clock = _with_usual_step("microsecond", times, series)
    if clock.step >= 28 * _DAY and _follows_months(times):
        return _with_usual_step("month", times, series)
    days = times.drop_duplicates()
    if (
        clock.step == _DAY
        and len(days) >= _FEWEST_BUSINESS_DAYS
        and (days.dt.day_of_week < 5).all()
    ):
        return Clock("business day")
    return clock


def tolerance_for(clock: Clock, times: pd.Series, series: np.ndarray) -> float:
    """How near, in periods, times count as equal: never so far as to reach the next row."""
    gaps = _gaps(clock, times, series)
    usual = np.quantile(gaps, 0.25, method="lower") if len(gaps) else 1
    if not usual:
        raise FoldwiseError(
            f"Several rows fall within one period ({clock}) of '{times.name}'. "
            "Give a shorter forecast.period, or one in days or hours."
        )
    return float(TOLERANCE * min(1, usual))


def _gaps(clock: Clock, times: pd.Series, series: np.ndarray) -> np.ndarray:
    periods = clock.periods(times)
    order = np.lexsort((periods, series))
    gaps = np.diff(periods[order])[np.diff(series[order]) == 0]
    return gaps[~np.isnan(gaps)]


def _with_usual_step(unit: Unit, times: pd.Series, series: np.ndarray) -> Clock:
    gaps = _gaps(Clock(unit), times, series)
    gaps = gaps[gaps > 0]
    if not len(gaps):
        raise FoldwiseError(
            f"Lags need rows at different times, but no series has two values of '{times.name}'. "
            "Check split.time and forecast.by."
        )
    # The lower quartile, since missing periods only ever lengthen a gap.
    usual = np.quantile(gaps, 0.25, method="lower")
    near = gaps[np.abs(gaps - usual) <= 2 * TOLERANCE * usual]
    return Clock(unit, float(usual if (near == usual).mean() > 0.9 else near.mean()))


def _follows_months(times: pd.Series) -> bool:
    """Whether dates keep their place in the month, as those four weeks apart do not."""
    return times.dt.day.max() - times.dt.day.min() <= 7


def _named(period: float | str, is_date: bool, column: object) -> Clock:
    if isinstance(period, str) != is_date:
        example = "a length of time, such as '7 days'" if is_date else "a number"
        raise FoldwiseError(f"forecast.period must be {example}, to suit the column '{column}'.")
    if not isinstance(period, str):
        return Clock("number", period)
    if match := re.fullmatch(r"([1-9]\d*)? *(week|month|quarter|year|business day)s?", period):
        count, word = int(match[1] or 1), match[2]
        if word == "week":
            return Clock("microsecond", count * 7 * _DAY)
        return (
            Clock("month", count * _MONTHS[word])
            if word in _MONTHS
            else Clock("business day", count)
        )
    length = pd.to_timedelta(re.sub(r"^(?=\D)", "1 ", period), errors="coerce")
    if pd.isna(length) or length <= pd.Timedelta(0):
        raise FoldwiseError(
            f"forecast.period '{period}' is not a length of time. "
            "Write it like 15min, 1h, 7 days, business day, month, quarter or year."
        )
    return Clock("microsecond", length / pd.Timedelta(microseconds=1))
