"""Joining sources onto the main table, whose rows all stay, once each and in order."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import JoinSpec
from foldwise.sources.contract import LearnedJoin, match_columns
from foldwise.sources.habits import attach, habits_of
from foldwise.sources.joins.aggregate import sound_values, summaries
from foldwise.sources.joins.keys import Side
from foldwise.sources.joins.matching import Match, match_rows
from foldwise.sources.reading.ingest import joint_digest
from foldwise.sources.rejections import stacked
from foldwise.sources.source import JoinReport, Origin, Source, Table

_POOR_MATCH = 0.5


def combine(
    sources: Mapping[str, Source], recipe: Recipe, joined: Sequence[LearnedJoin] = ()
) -> Table:
    """When scoring, pass the model's `contract.joined`, so that the joins are repeated exactly."""
    first, *others = recipe.sources
    for name in others:
        if all(join.source != name for join in recipe.joins):
            raise FoldwiseError(f"Source '{name}' is not used. Add it under joins, or remove it.")
    digest = joint_digest([sources[name].digest for name in recipe.sources])
    table = Table(sources[first].frame, digest, sources[first])
    for name in recipe.sources:
        table.notices += [Notice(f"{name}: {x.en}", f"{name}: {x.es}") for x in sources[name].notes]
    for at, join in enumerate(recipe.joins):
        table.joined.append(joined[at] if joined else LearnedJoin())
        _join(table, sources[join.source], join, recipe)
    return table


def _join(table: Table, source: Source, join: JoinSpec, recipe: Recipe) -> None:
    learned = table.joined[-1]
    _check_source_columns(source, join)
    main = Side(table.frame, table.main, recipe, _own_names(table, join), learned.formats)
    other = Side(source.frame, source, recipe)
    if join.aggregate is None:
        match = match_rows(main, other, join, aside=np.zeros(len(source.frame), bool))
        used = {*join.key_pairs.values(), join.as_of and join.source_time}
        wanted = join.columns or [name for name in source.frame.columns if name not in used]
        columns = {name: _taken(source.frame[name], match.positions) for name in wanted}
    else:
        values, aside, breaches = sound_values(source, join, recipe)
        match = match_rows(main, other, join, aside)
        columns = summaries(values, join, match)
        table.summarised |= values.keys()
        table.rejected = stacked([table.rejected, breaches])
    table.rejected = stacked([table.rejected, source.malformed])
    learned.names = learned.names or _new_names(columns, table, join)
    _add(table, Origin(source, match.positions), columns, learned.names)
    _report(table, join, match)


def _check_source_columns(source: Source, join: JoinSpec) -> None:
    named = [*join.key_pairs.values(), *(join.aggregate or ()), *(join.columns or ())]
    for name in filter(None, [*named, join.source_time]):
        if name not in source.frame:
            hint = suggest(name, source.frame.columns)
            raise FoldwiseError(f"joins: source '{source.name}' has no column '{name}'. {hint}")


def _own_names(table: Table, join: JoinSpec) -> dict[str, str]:
    time = [join.as_of.time] if join.as_of else []
    try:
        return match_columns(table.frame, [*join.key_pairs, *time])
    except FoldwiseError as error:
        raise FoldwiseError(f"joins: '{join.source}' cannot be joined. {error}") from None


def _taken(cells: pd.Series, positions: np.ndarray) -> Any:
    # Nullable types keep long whole numbers exact, and a chunk's dtype the same, beside blanks.
    nullable = {"i": "Int64", "u": "UInt64", "b": "boolean"}.get(cells.dtype.kind)
    return (cells.astype(nullable) if nullable else cells).array.take(positions, allow_fill=True)


def _new_names(columns: Collection[str], table: Table, join: JoinSpec) -> dict[str, str]:
    """Summaries, and columns whose name is taken, get the source's prefix."""
    taken = set(table.frame.columns)
    names = {}
    for column in columns:
        free = join.aggregate is None and column not in taken
        name = column if free else f"{join.source}_{column}"
        while name in taken or (not free and name in columns):
            name += "_"
        taken.add(name)
        names[column] = name
    return names


def _add(table: Table, origin: Origin, columns: Mapping[str, Any], names: dict[str, str]) -> None:
    names = {column: name for column, name in names.items() if column in columns}
    theirs = habits_of(origin.source.frame)
    habits = {**habits_of(table.frame), **{names[x]: theirs[x] for x in names if x in theirs}}
    added = pd.DataFrame({names[x]: columns[x] for x in names}, table.frame.index)
    kept = table.frame.drop(columns=added.columns, errors="ignore")
    table.frame = attach(pd.concat([kept, added], axis="columns"), habits)
    table.origins |= dict.fromkeys(added.columns, origin)


def _report(table: Table, join: JoinSpec, match: Match) -> None:
    matched, blank = int((match.found >= 0).sum()), int(match.keys.blank.sum())
    report = JoinReport(join.source, list(join.key_pairs), len(match.found), matched, blank)
    table.joins.append(report)
    table.notices.append(
        Notice(
            f"{join.source}: {matched:,} of {report.rows:,} rows matched ({report.rate:.1%}); "
            f"{report.unmatched:,} did not, {blank:,} of them for a blank key.",
            f"{join.source}: coincidieron {matched} de {report.rows} filas ({report.rate:.1%}); "
            f"{report.unmatched} no, {blank} de ellas por clave en blanco.",
            serious=report.rate < _POOR_MATCH,
        )
    )
