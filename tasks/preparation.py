"""Dividing the rows, and planning their preparation from the training side."""

from foldwise.evaluation.study import Split
from foldwise.schemas.recipe import Recipe
from foldwise.scoring.contest import check_thresholds
from foldwise.sources import Dataset, Table
from foldwise.steps import StagePlan
from foldwise.tasks.artifacts import publish_diagnosis
from foldwise.tasks.progress import log
from foldwise.tasks.stage import stage
from foldwise.tracking.fingerprint import with_media_digest
from foldwise.training import stages


@stage(done=15)
def split(dataset: Dataset, recipe: Recipe, test_table: Table | None) -> Split:
    divided = with_media_digest(stages.split(dataset, recipe, test_table))
    check_thresholds(divided)
    target = divided.target
    log.info("Target '%s' is %s: %s", target.column, target.kind, target.reason)
    return divided


@stage(done=17)
def handle_missing(divided: Split) -> StagePlan:
    return _published("Missing values", divided, stages.handle_missing(divided))


@stage(done=18)
def handle_outliers(divided: Split) -> StagePlan:
    return _published("Outliers", divided, stages.handle_outliers(divided))


@stage(done=19)
def normalize(divided: Split) -> StagePlan:
    return _published("Scaling", divided, stages.normalize(divided))


@stage(done=20)
def encode(divided: Split) -> StagePlan:
    return _published("Encoding", divided, stages.encode(divided))


def _published(title: str, divided: Split, plan: StagePlan) -> StagePlan:
    publish_diagnosis(title, divided.recipe.name, plan)
    return plan
