"""The plan for scaling the features and transforming the target."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.columns import Columns
from foldwise.steps.grid import Grid
from foldwise.steps.preparation import Needs, Option, StagePlan, combine
from foldwise.steps.registry import Settings
from foldwise.steps.scaling.diagnosis import diagnose_spread
from foldwise.steps.scaling.methods import SCALERS, TARGET_TRANSFORMS
from foldwise.steps.scaling.step import Scale
from foldwise.target import Target


def plan_scaling(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    grid = Grid.of(recipe, "scale", train.X.columns)
    grid.check(partial(_steps, Needs("linear")))
    asked = recipe.prepare.target.method if recipe.prepare.target else None
    obstacle = _obstacle(train, target)
    diagnosis = diagnose_spread(Columns.of(train.X))
    if asked and [name for name in asked if TARGET_TRANSFORMS[name]] and obstacle:
        if "none" not in asked:
            raise FoldwiseError(f"prepare.target: {obstacle} Remove it, or add 'none' to the list.")
        diagnosis.notices.append(obstacle)
    return StagePlan(diagnosis, partial(_alternatives, grid, asked, target, obstacle is None))


def _alternatives(
    grid: Grid, asked: list[str] | None, target: Target, transformable: bool, needs: Needs
) -> list[Option]:
    transforms = _transforms(asked or needs.target, target) if transformable else [Option({}, ())]
    return combine([transforms, grid.options(partial(_steps, needs))])


def _steps(needs: Needs, shared: Settings, own: dict[str, Settings]) -> tuple[Any, ...]:
    default = needs.scale or ("none" if needs.trees else "standard")

    def scaler(settings: Settings) -> Any:
        return SCALERS.make(settings.use("method", default), settings)

    return (Scale(scaler(shared), {name: scaler(s) for name, s in own.items()}, needs.trees),)


def _transforms(names: Sequence[str], target: Target) -> list[Option]:
    options = []
    for name in dict.fromkeys(names):
        transform = TARGET_TRANSFORMS[name]
        steps = (transform(count=target.kind == "count"),) if transform else ()
        options.append(Option({} if list(names) == ["none"] else {"target": name}, steps))
    return options


def _obstacle(train: Rows, target: Target) -> Notice | None:
    """Why the target cannot be transformed, if it cannot."""
    if target.n_classes:
        en, es = "it holds classes", "contiene clases"
    elif target.exposure:
        en, es = "it has an exposure", "tiene una exposición"
    elif train.y.min() < 0:
        en, es = "it has negative values", "tiene valores negativos"
    else:
        return None
    return Notice(
        f"'{target.column}' cannot be transformed, because {en}.",
        f"'{target.column}' no se puede transformar, porque {es}.",
    )
