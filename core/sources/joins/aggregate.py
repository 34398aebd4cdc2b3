"""Summaries of a source that has several rows for one key."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import JoinSpec
from foldwise.sources.contract import Contract, blanked
from foldwise.sources.inference.table import column_spec, learn_columns, raise_together
from foldwise.sources.joins.matching import Match
from foldwise.sources.rejections import any_of, listing, policy_for, stop_if_too_many
from foldwise.sources.source import Source, Table


def sound_values(
    source: Source, join: JoinSpec, recipe: Recipe
) -> tuple[dict[str, Any], np.ndarray, pd.DataFrame]:
    """The typed columns to summarise, the rows set aside by their contract, and the breaches."""
    specs = {name: column_spec(recipe, name, source.name) for name in join.aggregate or ()}
    learned, errors = learn_columns(source.frame, specs)
    raise_together(list(errors.values()))
    contract = Contract({name: column.form for name, column in learned.items()})
    breaches = list(contract.breaches({name: column.typed for name, column in learned.items()}))
    table = Table(source.frame, source.digest, source)
    stop_if_too_many(table, breaches, recipe)
    values = {name: column.typed.values for name, column in learned.items()}
    for breach in breaches:
        values[breach.columns[0]] = blanked(values[breach.columns[0]], breach.rows)
    aside = any_of((b for b in breaches if policy_for(b, recipe) == "reject"), len(source.frame))
    return values, aside, listing(table, breaches)


def summaries(values: dict[str, Any], join: JoinSpec, match: Match) -> dict[str, Any]:
    """For each main row, the summaries of its key's rows up to and including the matched one."""
    groups = match.keys.other[match.order]
    wanted = {"count": (pd.Series(groups), "count")}
    for name, asked in (join.aggregate or {}).items():
        cells = pd.Series(values[name][match.order], name=name)
        wanted |= {f"{name}_{summary}": (cells, summary) for summary in asked}
    columns = {}
    for name, (cells, summary) in wanted.items():
        running = _running(cells, groups, summary, join.source)
        if summary == "count":
            columns[name] = np.where(match.keys.blank, np.nan, np.r_[running, 0][match.found])
        else:
            columns[name] = running.array.take(match.found, allow_fill=True)
    return columns


def _running(cells: pd.Series, groups: np.ndarray, summary: str, source: str) -> pd.Series:
    count = cells.notna().groupby(groups).cumsum()
    if summary == "count":
        return count
    if summary == "last":
        return cells.groupby(groups).ffill()
    if cells.dtype.kind not in ("fM" if summary in ("min", "max") else "f"):
        raise FoldwiseError(
            f"joins: '{cells.name}' of '{source}' does not hold numbers, so it has no {summary}. "
            "Use count or last."
        )
    if summary in ("min", "max"):
        return cells.groupby(groups).transform(f"cum{summary}").groupby(groups).ffill()
    total = cells.fillna(0).groupby(groups).cumsum().where(count > 0)
    return total if summary == "sum" else total / count
