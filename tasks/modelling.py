"""Searching for the model, then judging and explaining it."""

from pathlib import Path

from foldwise.evaluation import evaluate as evaluation_stage
from foldwise.evaluation import explain as explanation_stage
from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Split, Study
from foldwise.steps import Preparation, StagePlan
from foldwise.tasks.artifacts import publish
from foldwise.tasks.progress import log, progress
from foldwise.tasks.stage import stage
from foldwise.tracking.result import leaderboard
from foldwise.training import stages

_SEARCH_BEGINS, _SEARCH_ENDS = 20, 80


@stage(done=_SEARCH_ENDS)
def search(divided: Split, plans: list[StagePlan], checkpoint: Path | None) -> Study:
    bar = progress()
    log.info(
        "Searching in %d folds of %s rows", len(divided.folds), f"{len(divided.folds[-1][0]):,}"
    )

    def show(done: int, total: int) -> None:
        bar.show(_SEARCH_BEGINS + (_SEARCH_ENDS - _SEARCH_BEGINS) * done / max(total, 1))

    study = stages.search(divided, Preparation(*plans), checkpoint=checkpoint, progress=show)
    caption = f"Cross-validated {divided.metric.name}. Selected: {study.selection.best.model}."
    publish("Leaderboard", divided.recipe.name, [caption], [leaderboard(study)])
    return study


@stage(done=85)
def evaluate(study: Study) -> Evaluation:
    log.info("Selected %s; evaluating and explaining it", study.selection.best.model)
    return evaluation_stage.evaluate(study)


@stage(done=90)
def explain(study: Study) -> Explanation:
    return explanation_stage.explain(study)
