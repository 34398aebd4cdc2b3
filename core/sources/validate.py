"""From a table of raw cells to the typed rows that a run may use."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.sources import remarks, usable
from foldwise.sources.contract import Breach, Contract, blanked, typed_frame
from foldwise.sources.dataset import Dataset
from foldwise.sources.habits import Habit
from foldwise.sources.infer import Learned, declared_type, learn_column
from foldwise.sources.learning import column_spec, learn_columns, own_labels, raise_together
from foldwise.sources.profile import count_duplicates, profile
from foldwise.sources.rejections import (
    any_of,
    listing,
    policy_for,
    stacked,
    stop_if_too_many,
    summary,
)
from foldwise.sources.rules import Rule
from foldwise.sources.source import Table
from foldwise.sources.totals import total_rows


def validate(table: Table, recipe: Recipe) -> Dataset:
    """Rows read always equal the rows of the frame plus the rows set aside."""
    named = _named_columns(table, recipe)
    candidates, left_out = _candidates(table, recipe)
    learned = _learn(table, recipe, named, candidates)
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
    for name in left_out.keys() & values.keys() - named:
        if contract.columns[name].type != "id":
            del values[name], contract.columns[name]

    rows_read = len(table.frame) + len(table.main.malformed)
    lines = listing(table, [*unusable, *breaches])
    notices += remarks.on_rows(rows_read, len(kept), unusable, breaches, recipe, duplicates)
    return Dataset(
        frame=typed_frame(values, pd.Index(kept)),
        table=table,
        features=features,
        types=contract.types,
        contract=contract,
        rejected=stacked([table.main.malformed, lines, table.rejected]),
        rows_read=rows_read,
        left_out=left_out,
        profile=described,
        notices=notices,
        duplicates=duplicates,
    )


def _named_columns(table: Table, recipe: Recipe) -> set[str]:
    """The columns that the recipe has a use for. A name that the table lacks is an error."""
    imputes = [recipe.prepare.impute, *(spec.impute for spec in recipe.columns.values())]
    mentions = [
        *recipe.role_columns().items(),
        *(("features", name) for name in recipe.features or ()),
        *(("columns", name) for name in recipe.columns if name not in table.summarised),
        *(("contract.rules", x) for text in recipe.contract.rules for x in Rule(text).columns),
        *(("forecast.by", name) for name in (recipe.forecast and recipe.forecast.by) or ()),
        *(("slices", name) for name in recipe.slices),
        *(("impute.by", name) for impute in imputes if impute for name in impute.by or ()),
    ]
    present = table.frame.columns
    raise_together(
        [
            FoldwiseError(f"{key}: there is no column '{name}'. {suggest(name, present)}")
            for key, name in [*mentions, *(("exclude", name) for name in recipe.exclude)]
            if name not in present
        ]
    )
    return {name for _, name in mentions} | (table.summarised & set(recipe.columns) & set(present))


def _candidates(table: Table, recipe: Recipe) -> tuple[list[str], dict[str, Notice]]:
    """The columns that the recipe allows as features, and the reason for each that it does not."""
    if recipe.target.column in (recipe.features or ()):
        raise FoldwiseError(f"features: '{recipe.target.column}' is the target. Take it out.")
    roles = {name for key, name in recipe.role_columns().items() if key != "split.time"}
    listed = [name for name in table.frame.columns if name not in roles]
    left_out = {}
    if recipe.features is not None:
        left_out = {name: usable.NOT_LISTED for name in listed if name not in recipe.features}
        listed = list(dict.fromkeys(recipe.features))
    left_out |= dict.fromkeys(recipe.exclude, usable.EXCLUDED)
    return [name for name in listed if name not in left_out], left_out


def _learn(
    table: Table, recipe: Recipe, named: set[str], candidates: list[str]
) -> dict[str, Learned]:
    frame, target = table.frame, recipe.target.column
    needed = named.union(candidates)
    wanted = [name for name in frame.columns if name in needed or usable.named_like_id(name)]
    specs = {name: column_spec(recipe, name, table.source_of(name).name) for name in wanted}
    for key, name in recipe.role_columns().items():
        counted = key == "target" and recipe.target.kind in ("regression", "count")
        if (counted or key in ("weight", "target.exposure")) and not declared_type(specs[name]):
            specs[name] = specs[name].model_copy(update={"type": "number"})
    learned, errors = learn_columns(frame, specs, levels_only={target})
    raise_together([error for name, error in errors.items() if name in needed])

    chosen = {*(recipe.features or ()), *recipe.role_columns().values()} - {recipe.split.group}
    for name, column in list(learned.items()):
        if declared_type(specs[name]):
            continue
        if name in chosen and column.form.type == "id":
            learned[name] = _retyped(frame[name], specs[name], "category")
        elif name not in chosen and candidates != [name] and usable.is_identifier(name, column):
            learned[name] = _retyped(frame[name], specs[name], "id")
        elif name not in needed and column.form.type != "id":
            del learned[name]
    learned[target].form.labels = own_labels(frame[target], learned[target])
    return learned


def _retyped(cells: pd.Series, spec: ColumnSpec, kind: str) -> Learned:
    return learn_column(str(cells.name), cells, spec.model_copy(update={"type": kind}), Habit())


def _enforce(
    table: Table, recipe: Recipe, contract: Contract, learned: Mapping[str, Learned]
) -> tuple[dict[str, Any], np.ndarray, list[Breach], list[Breach]]:
    """The values, the rows set aside, the contract's breaches, and the other reasons."""
    size = len(table.frame)
    values = {name: column.typed.values for name, column in learned.items()}
    breaches = [
        *contract.breaches({n: x.typed for n, x in learned.items()}),
        *_repeats(contract, values),
    ]
    unusable = []
    main = recipe.sources.get(table.main.name)
    own = {name: column for name, column in learned.items() if name not in table.origins}
    if not (main and main.keep_totals) and (totals := total_rows(own, size)).any():
        unusable = [Breach([recipe.target.column], remarks.TOTAL_ROW, totals)]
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


def _repeats(contract: Contract, values: Mapping[str, Any]) -> Iterator[Breach]:
    for name, form in contract.columns.items():
        if "unique" in form.limits:
            cells = pd.Series(values[name])
            if (rows := (cells.duplicated() & cells.notna()).to_numpy()).any():
                yield Breach([name], "unique: an earlier row has this value", rows)


def _missing_roles(recipe: Recipe, values: Mapping[str, Any]) -> Iterator[Breach]:
    for key, name in recipe.role_columns().items():
        yield Breach([name], f"{key}: the value is missing", np.asarray(pd.isna(values[name])))
        if key in ("weight", "target.exposure"):
            if values[name].dtype != "float64":
                raise FoldwiseError(f"{key}: column '{name}' must hold numbers.")
            if key == "weight":
                yield Breach([name], "weight: negative", values[name] < 0)
            else:
                yield Breach([name], "target.exposure: not positive", values[name] <= 0)


def _useless(
    candidates: list[str], contract: Contract, values: Mapping[str, Any]
) -> dict[str, Notice]:
    reasons = {
        name: usable.IDENTIFIER
        if contract.columns[name].type == "id"
        else usable.why_useless(values[name])
        for name in candidates
    }
    return {name: reason for name, reason in reasons.items() if reason}
