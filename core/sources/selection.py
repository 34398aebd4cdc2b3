"""Which columns a recipe needs, and typing each for the part that it plays."""

import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.features import MEDIA_SUFFIXES
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.sources import usable
from foldwise.sources.habits import Habit
from foldwise.sources.inference.column import declared_type, learn_column
from foldwise.sources.inference.learned import Learned
from foldwise.sources.inference.table import column_spec, learn_columns, own_labels, raise_together
from foldwise.sources.rules import Rule
from foldwise.sources.source import Table

_MOST_IDENTIFYING = 50


def named_columns(table: Table, recipe: Recipe) -> set[str]:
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
    return {name for _, name in mentions} | (recipe.columns.keys() & set(present))


def candidate_features(table: Table, recipe: Recipe) -> tuple[list[str], dict[str, Notice]]:
    """The columns that the recipe allows as features, and the reason for each that it does not."""
    if recipe.target.column in (recipe.features or ()):
        raise FoldwiseError(f"features: '{recipe.target.column}' is the target. Take it out.")
    roles = {name for key, name in recipe.role_columns().items() if key != "split.time"}
    listed = [name for name in table.frame.columns if name not in roles]
    left_out = {}
    if recipe.features is not None:
        wanted = dict.fromkeys(recipe.features)
        left_out = {name: usable.NOT_LISTED for name in listed if name not in wanted}
        listed = list(wanted)
    left_out |= dict.fromkeys(recipe.exclude, usable.EXCLUDED)
    return [name for name in listed if name not in left_out], left_out


def identifying_columns(table: Table, recipe: Recipe) -> list[str]:
    """The columns that may tell rows apart. They do not depend on the choice of features."""
    own = [name for name in table.frame.columns if name not in table.origins]
    ids = [name for name in own[_MOST_IDENTIFYING:] if usable.named_like_id(name)]
    return list(dict.fromkeys([*own[:_MOST_IDENTIFYING], *ids, recipe.target.column]))


def learn_selected(
    table: Table, recipe: Recipe, needed: set[str], identifying: list[str]
) -> dict[str, Learned]:
    frame, target = table.frame, recipe.target.column
    specs = _specs(table, recipe, needed.union(identifying))
    learned, errors = learn_columns(frame, specs, levels_only={target})
    raise_together([error for name, error in errors.items() if name in needed])

    chosen = {*(recipe.features or ()), *recipe.role_columns().values()} - {recipe.split.group}
    for name, column in list(learned.items()):
        if declared_type(specs[name]):
            continue
        if (name in chosen and column.form.type == "id") or _has_odd_classes(name, column, recipe):
            learned[name] = _retyped(frame[name], specs[name], "category")
        elif name not in chosen and usable.is_identifier(name, column):
            learned[name] = _retyped(frame[name], specs[name], "id")
        elif name not in needed and column.form.type in MEDIA_SUFFIXES:
            del learned[name]  # its paths change with the project's place
        elif name not in needed:
            column.form.checked = False
    learned[target].form.labels = own_labels(frame[target], learned[target])
    return learned


def _has_odd_classes(name: str, column: Learned, recipe: Recipe) -> bool:
    """Among the declared classes 1, 2 and 3, "other" is one more and not a broken number."""
    classes = name == recipe.target.column and recipe.target.kind in ("multiclass", "ordinal")
    return classes and any(rows.any() for rows in column.typed.faults.values())


def _specs(table: Table, recipe: Recipe, wanted: set[str]) -> dict[str, ColumnSpec]:
    names = [name for name in table.frame.columns if name in wanted]
    specs = {name: column_spec(recipe, name, table.source_of(name).name) for name in names}
    for key, name in recipe.role_columns().items():
        counted = key == "target" and recipe.target.kind in ("regression", "count")
        if (counted or key in ("weight", "target.exposure")) and not declared_type(specs[name]):
            specs[name] = specs[name].model_copy(update={"type": "number"})
    return specs


def _retyped(cells: pd.Series, spec: ColumnSpec, kind: str) -> Learned:
    return learn_column(str(cells.name), cells, spec.model_copy(update={"type": kind}), Habit())
