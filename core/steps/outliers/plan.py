"""The plan for outliers."""

from functools import partial
from typing import Any

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.grid import Grid
from foldwise.steps.outliers.diagnosis import diagnose_outliers
from foldwise.steps.outliers.methods import RULES
from foldwise.steps.outliers.rule import Rule
from foldwise.steps.outliers.steps import DropOutliers, LimitOutliers
from foldwise.steps.preparation import Needs, Option, StagePlan
from foldwise.steps.registry import Settings
from foldwise.target import Target

_ACTIONS: dict[str, Any] = {
    "drop": DropOutliers,
    "clip": LimitOutliers,
    "impute": partial(LimitOutliers, blank=True),
}


def plan_outliers(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    grid = Grid.of(recipe, "outliers", train.X.columns)
    for name in grid.columns:
        if types[name] != "number":
            raise FoldwiseError(f"columns.{name}.outliers: only numbers have outliers. Remove it.")
    # The diagnosis shows the first rule listed, even where outliers are kept.
    rule, own = grid.options(_rules)[0].steps
    options = grid.options(_steps)
    kept = not any(option.steps for option in options)
    return StagePlan(diagnose_outliers(train, rule, own, kept), partial(_alternatives, options))


def _alternatives(options: list[Option], needs: Needs) -> list[Option]:
    return options


def _rules(shared: Settings, own: dict[str, Settings]) -> tuple[Any, ...]:
    return _rule(shared), {name: _rule(settings) for name, settings in own.items()}


def _rule(settings: Settings) -> Rule:
    return RULES.make(settings.use("rule", "iqr"), settings)


def _steps(shared: Settings, own: dict[str, Settings]) -> tuple[Any, ...]:
    steps = []
    for action, step in _ACTIONS.items():
        rule = _rule_under(action, shared)
        columns = {name: _rule_under(action, settings) for name, settings in own.items()}
        if rule is not None or any(rule is not None for rule in columns.values()):
            steps.append(step(rule, columns))
    return tuple(steps)


def _rule_under(action: str, settings: Settings) -> Rule | None:
    return _rule(settings) if settings.use("action", "keep") == action else None
