"""The part of a model that rebuilds lagged columns for new rows."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.features.change import LastClass, LastValue, PredictChange
from foldwise.features.clock import Clock
from foldwise.features.lags import Lagged
from foldwise.schemas.features import ForecastSpec
from foldwise.schemas.recipe import Recipe
from foldwise.target import Target

_SMALLEST_COUNT_FORECAST = 0.5


def series_names(frame: pd.DataFrame, by: list[str]) -> pd.Series:
    """One text for each row, equal within a series."""
    names = pd.Series("", frame.index, dtype="str")
    for column in by:
        codes, values = pd.factorize(frame[column], use_na_sentinel=False)
        names += (values.astype("str").fillna("") + "\x1f").array.take(codes)
    return names


@dataclass(frozen=True)
class History:
    time: str
    by: list[str]
    clock: Clock
    target: Lagged  # always derived, for the last-value forecast
    lagged: list[Lagged]  # those that give features
    tails: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        """The columns that place a row in its series."""
        return [self.time, *self.by]

    @property
    def optional(self) -> list[str]:
        """The columns whose values in the rows given, if any, extend the stored history."""
        return list(self._derived)

    @property
    def added(self) -> list[str]:
        """The new features."""
        return [name for lagged in self.lagged for name in lagged.names()]

    @property
    def last_column(self) -> str:
        return self.target.lag_name(self.target.horizon)

    @property
    def _derived(self) -> dict[str, Lagged]:
        return {lagged.column: lagged for lagged in (self.target, *self.lagged)}

    def remembering(self, frame: pd.DataFrame) -> Self:
        """This history with the end of each series in `frame` stored."""
        rows = self.places(frame)
        derived = self._derived.items()
        return replace(self, tails={c: each.tail(_known(rows, frame[c])) for c, each in derived})

    def places(self, frame: pd.DataFrame) -> pd.DataFrame:
        periods = self.clock.periods(frame[self.time])
        return pd.DataFrame({"series": series_names(frame, self.by), "period": periods})

    def extend(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """`frame` with the lagged columns, and for each row what history it lacks, or NA."""
        rows = self.places(frame)
        problem = pd.Series(pd.NA, frame.index, dtype="str")
        columns: dict[str, Any] = {}
        for column, lagged in self._derived.items():
            stretches = [self.tails[column]] if self.tails else []
            if column in frame:
                stretches.append(_known(rows, frame[column]))
            columns |= lagged.derive(_merged(stretches), rows)
            if lagged in self.lagged:
                nothing = pd.isna(columns[lagged.names()[0]])
                problem[lagged.lacking(stretches, rows)] = (
                    f"{column}: part of its history is lacking, so the last known value stands in"
                )
                problem[nothing] = f"{column}: no history is known before this row"
        return pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1), problem

    def options(self, target: Target, recipe: Recipe) -> list[tuple[dict[str, Any], tuple]]:
        """The searched ways to state the target: leaderboard parameters and leading steps."""
        if target.n_classes or target.exposure or self.target not in self.lagged:
            return [({}, ())]
        spreads = [name for name, (_, kind) in self.target.rolling_names().items() if kind == "std"]
        levels = tuple(n for n in self.target.names() if n not in (self.last_column, *spreads))
        # A difference can be negative, which no transform of the target takes.
        transforms = recipe.prepare.target and recipe.prepare.target.method
        ratio = target.kind == "count" or any(name != "none" for name in transforms or ())
        step = PredictChange(self.last_column, levels, ratio)
        choices = dict.fromkeys((recipe.forecast or ForecastSpec()).change)
        return [({"change": change}, (step,) if change else ()) for change in choices]

    def last_value(self, target: Target) -> LastValue | LastClass:
        """The forecast to beat. It reads `last_column` from a typed frame."""
        if target.n_classes:
            return LastClass(self.last_column)
        floor = _SMALLEST_COUNT_FORECAST if target.kind == "count" else None
        return LastValue(self.last_column, floor)


def _known(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """A column's values with their places. Sorting settles ties whatever the order of the rows."""
    known = rows.assign(value=values.array).dropna().reset_index(drop=True)
    return known.take(np.argsort(known["value"].to_numpy(), kind="stable"))


def _merged(stretches: list[pd.DataFrame]) -> pd.DataFrame:
    """One value for each series and time; the rows given overrule the stored ones."""
    known = pd.concat(stretches, ignore_index=True)
    if isinstance(kind := stretches[0]["value"].dtype, pd.CategoricalDtype):
        known["value"] = known["value"].astype(kind if kind.ordered else "category")
    return known.drop_duplicates(["series", "period"], keep="last")
