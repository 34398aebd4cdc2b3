"""Adds lagged columns to a table before it is split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.features.clock import clock_for, tolerance_for
from foldwise.features.history import History, series_names
from foldwise.features.lags import Lagged
from foldwise.schemas import reasons
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.features import ForecastSpec
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.sources import Dataset

# Clock changes repeat a few times; more than this share means that several series are mixed.
_MOST_REPEATED_TIMES = 0.02


def add_history(dataset: Dataset, recipe: Recipe) -> tuple[Dataset, Recipe, History | None]:
    """The table with its lags, the recipe with a time-ordered split, and what scoring needs."""
    asked = {name: spec for name, spec in recipe.columns.items() if spec.lags or spec.rolling}
    if not asked and recipe.forecast is None:
        return dataset, recipe, None
    asked = asked or {recipe.target.column: ColumnSpec(lags=[1])}
    history = _plan(dataset, recipe, asked)
    # A row that was set aside, say for a blank target, still holds history of other columns.
    everything, _ = dataset.contract.apply(dataset.raw, [*history.inputs, *history.optional])
    derived = history.extend(everything)[0].drop(columns=everything.columns)
    if taken := [name for name in derived if name in dataset.raw]:
        raise FoldwiseError(f"Lags would add the column '{taken[0]}', which exists. Rename it.")
    unknown = _unknown_in_advance(recipe, asked)
    features = [name for name in dataset.features if name not in unknown]
    dataset = replace(
        dataset,
        frame=dataset.frame.join(derived),
        features=[*features, *history.added],
        types=dataset.types | _derived_types(history, dataset),
        notices=[*dataset.notices, *_describe(history, recipe, asked, features)],
    )
    dataset = _without_first_rows(dataset, history)
    return dataset, _split_by_time(recipe, history, dataset.frame), history.remembering(everything)


def _plan(dataset: Dataset, recipe: Recipe, asked: dict[str, ColumnSpec]) -> History:
    forecast, frame, target = recipe.forecast or ForecastSpec(), dataset.frame, recipe.target.column
    time = _time_column(dataset, recipe)
    by = forecast.by or ([recipe.split.group] if recipe.split.group else [])
    for name in (*by, *asked):
        if name not in frame:
            raise FoldwiseError(f"Lags: there is no column '{name}'. {suggest(name, dataset.raw)}")
    if clash := {time, *by} & {target, *asked}:
        raise FoldwiseError(f"'{clash.pop()}' places rows in their series, so it cannot be lagged.")
    series = pd.factorize(series_names(frame, by))[0]
    _refuse_mixed_series(frame, time, series)
    horizon = forecast.horizon or 1
    clock = clock_for(frame[time], series, forecast.period)
    last = Lagged(target, horizon, tolerance_for(clock, frame[time], series), (horizon,))
    lagged = {n: _lagged(n, spec, dataset.types[n], last) for n, spec in asked.items()}
    last = lagged.get(target, last)
    return History(time, by, clock, last, [each for each in lagged.values() if each.names()])


def _time_column(dataset: Dataset, recipe: Recipe) -> str:
    dates = [name for name in dataset.frame if dataset.types[name] == "date"]
    if recipe.split.time is None and len(dates) != 1:
        hint = f" Choose from: {', '.join(dates)}." if dates else ""
        raise FoldwiseError(f"Lags need the column that orders the rows: set split.time.{hint}")
    time = recipe.split.time or dates[0]
    if dataset.types[time] not in ("date", "number"):
        raise FoldwiseError(
            f"Lags need dates or numbers in '{time}', which was read as {dataset.types[time]}. "
            f"Set columns.{time}.type."
        )
    return time


def _refuse_mixed_series(frame: pd.DataFrame, time: str, series: np.ndarray) -> None:
    places = pd.DataFrame({"series": series, "time": frame[time].to_numpy()})
    repeated = places.duplicated() & places["time"].notna()
    if repeated.sum() > max(1, _MOST_REPEATED_TIMES * len(frame)):
        raise FoldwiseError(
            f"{repeated.sum():,} rows repeat a value of '{time}' within their series, such as "
            f"{places['time'][repeated].iloc[0]}. Name the columns that tell the series apart "
            "in forecast.by."
        )


def _lagged(name: str, spec: ColumnSpec, kind: ColumnType, target: Lagged) -> Lagged:
    horizon, is_target = target.horizon, name == target.column
    if kind == "id" or (spec.rolling and kind not in ("number", "boolean")):
        what = "rolling statistics" if spec.rolling else "lags"
        raise FoldwiseError(f"'{name}' was read as {kind}, so it has no {what}. Set its type.")
    if is_target and 0 in spec.lags:
        raise FoldwiseError(f"Lag 0 of the target '{name}' is the answer itself. Remove it.")
    lags = {max(lag, horizon) for lag in spec.lags if lag} | ({horizon} if is_target else set())
    windows, statistics = tuple(spec.rolling), tuple(spec.statistics)
    return Lagged(name, horizon, target.tolerance, tuple(sorted(lags)), windows, statistics)


def _unknown_in_advance(recipe: Recipe, asked: dict[str, ColumnSpec]) -> set[str]:
    """Under a horizon, a lagged column's own value still lies in the future, unless lag 0 asks."""
    if recipe.forecast is None or recipe.forecast.horizon is None:
        return set()
    return {name for name, spec in asked.items() if 0 not in spec.lags}


def _derived_types(history: History, dataset: Dataset) -> dict[str, ColumnType]:
    types: dict[str, ColumnType] = {}
    for each in (history.target, *history.lagged):
        types |= dict.fromkeys(map(each.lag_name, each.lags), dataset.types[each.column])
        types |= dict.fromkeys(each.rolling_names(), "number")
    return types


def _without_first_rows(dataset: Dataset, history: History) -> Dataset:
    """Set aside the rows before which nothing is known: any fill would be invented."""
    lacking = dataset.frame[[history.last_column, *history.added]].isna().any(axis=1)
    if lacking.all():
        raise FoldwiseError(
            "No row has earlier values of every lagged column. Check forecast.by, "
            "forecast.horizon and forecast.period."
        )
    rows = dataset.frame.index[lacking]
    notice = Notice(
        f"Rows set aside because nothing is known before them: {len(rows):,}.",
        f"Filas apartadas porque no se conoce nada anterior a ellas: {len(rows)}.",
    )
    dataset = dataset.set_aside(rows, history.time, reasons.NO_HISTORY)
    return replace(dataset, notices=[*dataset.notices, notice]) if len(rows) else dataset


def _split_by_time(recipe: Recipe, history: History, frame: pd.DataFrame) -> Recipe:
    if recipe.split.folds == "loo" or recipe.split.repeats > 1:
        raise FoldwiseError("Lags need folds in time order. Remove split.repeats and folds: loo.")
    # The first held-out row is forecast `horizon` periods earlier: no later target may be fitted.
    periods = np.unique(history.clock.periods(frame[history.time]))
    origins = periods - history.target.horizon + history.target.tolerance
    known = np.searchsorted(periods, origins, side="right")
    too_late = int(np.max(np.arange(len(periods)) - known))
    forced = {
        "time": history.time,
        "gap": max(recipe.split.gap, history.target.horizon - 1, too_late),
    }
    forecast = recipe.forecast or ForecastSpec()
    if recipe.split.group and not forecast.by:  # it names the series, whose futures are tested
        forced["group"] = None
        by = forecast.model_copy(update={"by": history.by})
        exclude = [*recipe.exclude, recipe.split.group]
        recipe = recipe.model_copy(update={"forecast": by, "exclude": exclude})
    return recipe.model_copy(update={"split": recipe.split.model_copy(update=forced)})


def _describe(
    history: History, recipe: Recipe, asked: dict[str, ColumnSpec], features: list[str]
) -> list[Notice]:
    horizon, added = history.target.horizon, ", ".join(history.added)
    notices = [
        Notice(
            f"Rows are a time series in '{history.time}' (period: {history.clock}; horizon: "
            f"{horizon}), and are split in time order. Added: {added}.",
            f"Las filas son una serie temporal en '{history.time}' (periodo: {history.clock}; "
            f"horizonte: {horizon}) y se dividen en orden temporal. Se añaden: {added}.",
        )
    ]
    if any(0 < lag < horizon for spec in asked.values() for lag in spec.lags):
        notices.append(
            Notice(
                f"Lags shorter than the horizon are not yet known, and became lag {horizon}.",
                f"Los retardos menores que el horizonte aún no se conocen: pasan a ser {horizon}.",
            )
        )
    if given := ", ".join(name for name in features if name not in history.inputs):
        notices.append(
            Notice(
                f"Taken as known when a row is forecast: {given}.",
                f"Se suponen conocidas al predecir cada fila: {given}.",
            )
        )
    if unknown := ", ".join(sorted(_unknown_in_advance(recipe, asked) - {recipe.target.column})):
        notices.append(
            Notice(
                f"Only earlier values are used of: {unknown}. Add lag 0 to one known in advance.",
                f"Solo se usan valores anteriores de: {unknown}. Añada el retardo 0 si se conocen.",
            )
        )
    return notices
