"""The plan for outliers."""

from foldwise.rows import Rows
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.preparation import Diagnosis, Needs, Option, StagePlan
from foldwise.target import Target


def plan_outliers(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    return StagePlan(Diagnosis(), _alternatives)


def _alternatives(needs: Needs) -> list[Option]:
    return [Option({}, ())]
