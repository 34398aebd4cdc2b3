"""From a table of raw cells to the typed rows that a run may use."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas import reasons
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.sources import remarks, usable
from foldwise.sources.contract import Breach, Contract, blanked, typed_frame
from foldwise.sources.dataset import Dataset
from foldwise.sources.inference.learned import Learned
from foldwise.sources.profile import count_duplicates, profile
from foldwise.sources.rejections import (
    any_of,
    listing,
    policy_for,
    stacked,
    stop_if_too_many,
    summary,
)
from foldwise.sources.selection import (
    candidate_features,
    identifying_columns,
    learn_selected,
    named_columns,
)
from foldwise.sources.source import Table
from foldwise.sources.totals import total_rows


def validate(table: Table, recipe: Recipe) -> Dataset:
    """Rows read always equal the rows of the frame plus the rows set aside."""
    named = named_columns(table, recipe)
    candidates, left_out = candidate_features(table, recipe)
    identifying = identifying_columns(table, recipe)
    learned = learn_selected(table, recipe, named.union(candidates), identifying)
    contract = Contract(
        {n: x.form for n, x in learned.items()}, recipe.contract.rules, table.joined
    )
    values, aside, breaches, unusable = _enforce(table, recipe, contract, learned)
    notices = [*table.notices, *remarks.on_formats(learned)]
    learned.clear()  # so that each column is held once while rows are taken out

    kept = np.flatnonzero(~aside)
    if not len(kept):
        raise FoldwiseError(f"No row can be used:\n{summary(table, [*unusable, *breaches])}")
    if aside.any():
        for name in values:
            values[name] = values[name][kept]
    left_out |= _useless(candidates, contract, values)
    features = [name for name in candidates if name not in left_out]
    described = profile(contract.columns, values)
    duplicates = count_duplicates(values.values(), len(kept))
    identity = _identity([name for name in identifying if name in values], contract, values)
    for name in values.keys() - {*features, *named, *identity}:
        del values[name], contract.columns[name]

    rows_read = len(table.frame) + len(table.main.malformed)
    lines = listing(table, [*unusable, *breaches])
    notices += remarks.on_rows(rows_read, len(kept), unusable, breaches, recipe, duplicates)
    return Dataset(
        frame=typed_frame(values, pd.Index(kept)),
        table=table,
        features=features,
        identity=identity,
        types=contract.types,
        contract=contract,
        rejected=stacked([table.main.malformed, lines, table.rejected]),
        rows_read=rows_read,
        left_out=left_out,
        profile=described,
        notices=notices,
        duplicates=duplicates,
    )


def _enforce(
    table: Table, recipe: Recipe, contract: Contract, learned: Mapping[str, Learned]
) -> tuple[dict[str, Any], np.ndarray, list[Breach], list[Breach]]:
    """The values, the rows set aside, the contract's breaches, and the other reasons."""
    size = len(table.frame)
    values = {name: column.typed.values for name, column in learned.items()}
    breaches = contract.table_breaches({n: x.typed for n, x in learned.items()})
    unusable = []
    main = recipe.sources.get(table.main.name)
    own = {name: column for name, column in learned.items() if name not in table.origins}
    if not (main and main.keep_totals) and (totals := total_rows(own, size)).any():
        unusable = [Breach([recipe.target.column], reasons.TOTAL_ROW, totals)]
        breaches = [b._replace(rows=b.rows & ~totals) for b in breaches if (b.rows & ~totals).any()]
    stop_if_too_many(table, breaches, recipe)

    aside = any_of([*unusable, *(b for b in breaches if policy_for(b, recipe) == "reject")], size)
    for breach in breaches:
        for name in breach.columns if policy_for(breach, recipe) == "blank" else ():
            values[name] = blanked(values[name], breach.rows)
    for breach in _missing_roles(recipe, values):
        if (rows := breach.rows & ~aside).any():
            unusable.append(breach._replace(rows=rows))
            aside |= rows
    return values, aside, breaches, unusable


def _missing_roles(recipe: Recipe, values: Mapping[str, Any]) -> Iterator[Breach]:
    for key, name in recipe.role_columns().items():
        yield Breach([name], reasons.NO_ROLE.format(key), np.asarray(pd.isna(values[name])))
        if key in ("weight", "target.exposure"):
            if values[name].dtype != "float64":
                raise FoldwiseError(f"{key}: column '{name}' must hold numbers.")
            if key == "weight":
                yield Breach([name], reasons.NEGATIVE_WEIGHT, values[name] < 0)
            else:
                yield Breach([name], reasons.NO_EXPOSURE, values[name] <= 0)


def _identity(names: list[str], contract: Contract, values: Mapping[str, Any]) -> list[str]:
    for name in names:
        if contract.columns[name].type == "id":
            ids = pd.Series(values[name])
            if not ids.hasnans and ids.is_unique:
                return [name]
    return names


def _useless(
    candidates: list[str], contract: Contract, values: Mapping[str, Any]
) -> dict[str, Notice]:
    found = {
        name: usable.IDENTIFIER
        if contract.columns[name].type == "id"
        else usable.why_useless(values[name])
        for name in candidates
    }
    return {name: reason for name, reason in found.items() if reason}
