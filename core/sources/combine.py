"""Joining sources onto the main table, whose rows all stay, once each and in order."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import AsOfSpec, JoinSpec
from foldwise.sources.aggregate import running_summaries, sound_values
from foldwise.sources.cells.text import cell_text
from foldwise.sources.contract import match_columns, shown_values
from foldwise.sources.habits import attach, habits_of
from foldwise.sources.ingest import joint_digest
from foldwise.sources.keys import Keys, Side, match_keys
from foldwise.sources.rejections import stacked
from foldwise.sources.source import JoinReport, Origin, Source, Table

_KEYS_SHOWN = 5
_POOR_MATCH = 0.5


def combine(
    sources: Mapping[str, Source],
    recipe: Recipe,
    joined: Mapping[str, Mapping[str, str]] | None = None,
) -> Table:
    """When scoring, pass the model's `contract.joined`, so that columns keep their names."""
    main = sources[next(iter(recipe.sources))]
    table = Table(main.frame, joint_digest([x.digest for x in sources.values()]), main)
    for source in sources.values():
        table.notices += [
            Notice(f"{source.name}: {x.en}", f"{source.name}: {x.es}") for x in source.notes
        ]
    for at, join in enumerate(recipe.joins):
        label = f"{at}:{join.source}"
        table.joined[label] = _join(
            table, sources[join.source], join, recipe, (joined or {}).get(label)
        )
    for name in list(recipe.sources)[1:]:
        if all(join.source != name for join in recipe.joins):
            raise FoldwiseError(f"Source '{name}' is not used. Add it under joins, or remove it.")
    return table


def _join(
    table: Table, source: Source, join: JoinSpec, recipe: Recipe, names: Mapping[str, str] | None
) -> dict[str, str]:
    main, other = (
        Side(table.frame, table.main.name, recipe),
        Side(source.frame, source.name, recipe),
    )
    pairs, time = _checked_columns(table, source, join)
    keys = match_keys(main, other, pairs)
    usable = keys.other >= 0
    if join.aggregate is not None:
        values, aside, breaches = sound_values(source, join, recipe)
        usable &= ~aside
        table.summarised |= values.keys()
        table.rejected = stacked([table.rejected, breaches])

    order, times = _ordered(other, join, usable)
    if join.aggregate is None:
        _check_unique(source, join, keys, order, times)
    if join.as_of and times is not None:
        found = _latest(
            main.typed(time, "date" if times.dtype.kind == "M" else "number"),
            times[order],
            keys.main,
            keys.other[order],
            join.as_of,
        )
    else:
        last = np.full(max(keys.main.max(), keys.other.max()) + 2, -1)
        np.maximum.at(last, keys.other[order], np.arange(len(order)))
        found = last[keys.main]
    positions = np.r_[order, -1][found]

    if join.aggregate is None:
        used = {
            *pairs.values(),
            *([join.as_of.source_time or join.as_of.time] if join.as_of else []),
        }
        wanted = join.columns or [name for name in source.frame.columns if name not in used]
        columns = {name: _taken(source.frame[name], positions) for name in wanted}
    else:
        summaries = running_summaries(values, join, keys.other, order)
        columns = {name: _taken(cells, found) for name, cells in summaries.items()}
        counts = [
            "count",
            *(f"{x}_count" for x, asked in join.aggregate.items() if "count" in asked),
        ]
        columns |= {
            x: np.where(keys.blank, np.nan, np.nan_to_num(np.asarray(columns[x], float)))
            for x in counts
        }
    names = dict(names or _new_names(list(columns), table, join))
    _add(
        table, source, {name: columns[name] for name in names if name in columns}, names, positions
    )
    _report(
        table,
        JoinReport(
            source.name, list(pairs), len(found), int((found >= 0).sum()), int(keys.blank.sum())
        ),
    )
    return names


def _checked_columns(table: Table, source: Source, join: JoinSpec) -> tuple[dict[str, str], str]:
    """The key pairs and the time column, under the main table's own spelling."""
    time = [join.as_of.time] if join.as_of else []
    theirs = [*join.key_pairs.values(), *(join.aggregate or ()), *(join.columns or ())]
    theirs += filter(
        None, [join.order_by, join.as_of and (join.as_of.source_time or join.as_of.time)]
    )
    for name in theirs:
        if name not in source.frame:
            hint = suggest(name, source.frame.columns)
            raise FoldwiseError(f"joins: source '{source.name}' has no column '{name}'. {hint}")
    try:
        own = match_columns(table.frame, [*join.key_pairs, *time])
    except FoldwiseError as error:
        raise FoldwiseError(f"joins: '{source.name}' cannot be joined. {error}") from None
    return {own[name]: key for name, key in join.key_pairs.items()}, own[time[0]] if time else ""


def _ordered(
    other: Side, join: JoinSpec, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The source's usable rows from first to last, and every row's time if there is one."""
    rows = np.flatnonzero(usable)
    name = (join.as_of.source_time or join.as_of.time) if join.as_of else join.order_by
    if name is None:
        return rows, None
    times = other.typed(name, None)
    if times.dtype.kind not in "fM":
        raise FoldwiseError(f"joins: '{name}' of '{join.source}' must hold dates or numbers.")
    undated = pd.isna(times[rows])
    dated = rows[~undated][np.argsort(times[rows[~undated]], kind="stable")]
    return dated if join.as_of else np.r_[rows[undated], dated], times


def _check_unique(
    source: Source, join: JoinSpec, keys: Keys, order: np.ndarray, times: np.ndarray | None
) -> None:
    """A repeated key matters only if some row of the main table has it."""
    order = order[np.isin(keys.other[order], keys.main)]
    identity = pd.DataFrame({"key": keys.other[order]})
    shown = list(join.key_pairs.values())
    if join.as_of and times is not None:
        identity["time"] = times[order]
        shown.append(join.as_of.source_time or join.as_of.time)
    repeated = order[identity.duplicated(keep=False).to_numpy() & ~identity.duplicated().to_numpy()]
    if len(repeated):
        examples = "; ".join(shown_values(source.frame, shown, repeated[:_KEYS_SHOWN]))
        raise FoldwiseError(
            f"Joining '{source.name}' would multiply rows: {len(repeated):,} values of "
            f"{', '.join(shown)} occur more than once in it, such as {examples}. Add a key, remove "
            "the repeats, or summarise them with `aggregate`."
        )


def _latest(
    ours: np.ndarray,
    theirs: np.ndarray,
    our_keys: np.ndarray,
    their_keys: np.ndarray,
    spec: AsOfSpec,
) -> np.ndarray:
    """For each of our rows, the position in `theirs` of the latest that is not after it."""
    left = pd.DataFrame({"time": ours, "key": our_keys}).dropna().sort_values("time")
    right = pd.DataFrame({"time": theirs, "key": their_keys, "at": np.arange(len(theirs))})
    matches = pd.merge_asof(
        left,
        right,
        on="time",
        by="key",
        allow_exact_matches=not spec.strict,
        tolerance=_tolerance(spec, theirs),
    )
    found = np.full(len(ours), -1)
    found[left.index] = matches["at"].fillna(-1).to_numpy(np.int64)
    return found


def _tolerance(spec: AsOfSpec, times: np.ndarray) -> Any:
    if spec.tolerance is None:
        return None
    text = cell_text(spec.tolerance) or ""
    try:
        if times.dtype.kind == "M" and not text[-1:].isalpha():
            raise ValueError
        tolerance = (
            pd.Timedelta(text.replace("d", "D") if text.endswith("d") else text)
            if times.dtype.kind == "M"
            else float(text)
        )
    except ValueError:
        raise FoldwiseError(
            f"joins: as_of.tolerance '{text}' should be a span such as 3h or 7D for dates, and a "
            "number for numbers."
        ) from None
    return abs(tolerance)


def _taken(cells: pd.Series, positions: np.ndarray) -> Any:
    # Nullable types keep long whole numbers exact, and a chunk's dtype the same, beside blanks.
    nullable = {"i": "Int64", "u": "UInt64", "b": "boolean"}.get(cells.dtype.kind)
    return (cells.astype(nullable) if nullable else cells).array.take(positions, allow_fill=True)


def _new_names(columns: list[str], table: Table, join: JoinSpec) -> dict[str, str]:
    taken = set(table.frame.columns)
    names = {}
    for column in columns:
        name = (
            column if join.aggregate is None and column not in taken else f"{join.source}_{column}"
        )
        while name in taken or (name != column and name in columns):
            name += "_"
        taken.add(name)
        names[column] = name
    return names


def _add(
    table: Table,
    source: Source,
    columns: dict[str, Any],
    names: dict[str, str],
    positions: np.ndarray,
) -> None:
    theirs = habits_of(source.frame)
    habits = {**habits_of(table.frame), **{names[x]: theirs[x] for x in columns if x in theirs}}
    added = pd.DataFrame({names[x]: values for x, values in columns.items()}, table.frame.index)
    kept = table.frame.drop(columns=added.columns, errors="ignore")
    table.frame = attach(pd.concat([kept, added], axis="columns"), habits)
    table.origins |= dict.fromkeys(added.columns, Origin(source, positions))


def _report(table: Table, report: JoinReport) -> None:
    table.joins.append(report)
    name, rate = report.source, f"{report.rate:.1%}"
    table.notices.append(
        Notice(
            f"{name}: {report.matched:,} of {report.rows:,} rows matched ({rate}); "
            f"{report.unmatched:,} did not, {report.blank_keys:,} of them for a blank key.",
            f"{name}: coincidieron {report.matched} de {report.rows} filas ({rate}); "
            f"{report.unmatched} no, {report.blank_keys} de ellas por clave en blanco.",
            serious=report.rate < _POOR_MATCH,
        )
    )
