"""The plan for missing values."""

from functools import partial
from typing import Any

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.grid import Grid
from foldwise.steps.missing.diagnosis import diagnose_missing
from foldwise.steps.missing.methods import IMPUTERS
from foldwise.steps.missing.steps import DropIncomplete, Impute
from foldwise.steps.preparation import Needs, Option, StagePlan
from foldwise.steps.registry import Settings
from foldwise.target import Target


def plan_missing(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    features = list(train.X.columns)
    grid = Grid.of(recipe, "impute", features)
    grid.check(partial(_steps, features, False))
    _check_columns(grid, {name: types[name] for name in features})
    return StagePlan(diagnose_missing(train, target), partial(_alternatives, grid, features))


def _alternatives(grid: Grid, features: list[str], needs: Needs) -> list[Option]:
    return grid.options(partial(_steps, features, needs.trees))


def _steps(
    features: list[str], trees: bool, shared: Settings, own: dict[str, Settings]
) -> tuple[Any, ...]:
    method = None if trees and not shared else _imputer(shared)
    if method is None and not own:
        return ()
    impute = Impute(
        method,
        {name: _imputer(settings) for name, settings in own.items()},
        shared.use("flags", True),
        {name: settings.use("flags", True) for name, settings in own.items()},
    )
    required = [name for name in features if own.get(name, shared).get("method") == "drop"]
    return (DropIncomplete(required), impute) if required else (impute,)


def _imputer(settings: Settings) -> Any:
    return IMPUTERS.make(settings.use("method", "median"), settings)


def _check_columns(grid: Grid, types: dict[str, ColumnType]) -> None:
    for (column, key), values in grid.lists.items():
        for name in values[0] if key == "by" else ():
            if name not in types:
                raise FoldwiseError(f"impute.by: '{name}' is not a feature. {suggest(name, types)}")
        if column is None:
            continue
        numeric = types[column] in ("number", "boolean")
        if not numeric and types[column] != "category" and (key, values) != ("method", ["drop"]):
            raise FoldwiseError(
                f"columns.{column}.impute: the encoder of a {types[column]} column fills its own "
                "gaps. Use drop, or remove the setting."
            )
        if key == "value" and any(isinstance(value, str) == numeric for value in values):
            wanted = "a number" if numeric else "a label, in quotes"
            raise FoldwiseError(f"columns.{column}.impute.value must be {wanted}.")
        if key == "method" and not numeric and {"mean", "median"} & set(values):
            raise FoldwiseError(
                f"columns.{column}.impute: a {types[column]} column has no mean or median. "
                "Use mode, constant, knn, mice or drop."
            )
