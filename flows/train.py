"""The train flow."""

from typing import Annotated, NamedTuple

import pandas as pd
from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Completed, State
from pydantic import Field

from foldwise.evaluation.study import Split
from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.flows.scheduling import is_scheduled
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.sources import Source, Table, concurrently, redact
from foldwise.tasks import artifacts, data, modelling, preparation, recording
from foldwise.tasks.progress import log, progress
from foldwise.tracking.checkpoints import checkpoint
from foldwise.tracking.fingerprint import fingerprint
from foldwise.tracking.result import TrainResult
from foldwise.tracking.runs import TrackedRun, last_training
from foldwise.tracking.store import open_store


class Ready(NamedTuple):
    """The data, read and divided."""

    split: Split
    test_table: pd.DataFrame  # the raw table that holds the test rows
    fingerprint: str


@flow(name="train", flow_run_name=name_deployed_run, persist_result=False)
def train(
    data: Annotated[str, Field(description="A table's path or URL, or a recipe file.")] = "",
    target: Annotated[str, Field(description="The column to predict. Blank: the recipe's.")] = "",
    models: Annotated[str, Field(description="Such as: ridge, boosting. Blank: the default.")] = "",
    metric: Annotated[str, Field(description="Such as rmse or f1. Blank: the default.")] = "",
    overrides: Annotated[
        tuple[str, ...], Field(description="Recipe settings, such as split.folds=10.")
    ] = (),
) -> State:
    """Train, judge and register a model."""
    with deployed_run():
        if not data.strip():
            raise FoldwiseError("Fill in `data` with a table or a recipe file.")
        recipe = load_recipe(
            data.strip(),
            target=target or None,
            models=models or None,
            metric=metric or None,
            overrides=overrides,
        )
        with _tracked(recipe) as run:
            ready = _prepare(recipe, None)
            if is_scheduled() and (
                last := last_training(run.client, recipe.name, ready.fingerprint)
            ):
                same = (
                    f"The data and the recipe are as in {last.info.run_name}; nothing was trained."
                )
                log.info(same)
                return Completed(name="Unchanged", message=same)
            return Completed(message=str(_fit(run, ready).promotion))


def train_now(recipe: Recipe, frame: pd.DataFrame | None = None) -> TrainResult:
    """Run the flow in this process. `frame` stands for the recipe's main table."""

    def work() -> TrainResult:
        with _tracked(recipe) as run:
            return _fit(run, _prepare(recipe, frame))

    main = next(iter(recipe.sources.values()))
    shown = {"data": redact(main.location) or "a DataFrame", "target": recipe.target.column}
    return run_directly(train.name, recipe.name, shown, work)


def _tracked(recipe: Recipe) -> TrackedRun:
    return TrackedRun(open_store(), recipe.name, flow_run.name, flow_run.id)


def _read(recipe: Recipe, frame: pd.DataFrame | None) -> tuple[Table, Table | None]:
    main = next(iter(recipe.sources))

    def ingest(name: str) -> Source:
        return data.ingest(name, recipe.sources[name], recipe, frame if name == main else None)

    read = concurrently(ingest, list(recipe.sources))
    table = data.combine(read, recipe)
    if recipe.split.test_source is None:
        return table, None
    test = data.ingest("test_source", recipe.split.test_source, recipe)
    return table, data.combine(read | {main: test}, recipe, table)


def _prepare(recipe: Recipe, frame: pd.DataFrame | None) -> Ready:
    table, test_table = _read(recipe, frame)
    split = preparation.split(data.validate(table, recipe), recipe, test_table)
    digests = [split.dataset.digest, *([test_table.digest] if test_table else [])]
    return Ready(split, (test_table or table).frame, fingerprint(recipe, digests))


def _fit(run: TrackedRun, ready: Ready) -> TrainResult:
    run.log(tags={"foldwise.fingerprint": ready.fingerprint})
    artifacts.publish_link(run.url, run.experiment)
    split = ready.split
    plans = [
        preparation.handle_missing(split),
        preparation.handle_outliers(split),
        preparation.normalize(split),
        preparation.encode(split),
    ]
    with checkpoint(ready.fingerprint) as finished_work:
        study = modelling.search(split, plans, finished_work)
        evaluation = modelling.evaluate(study)
        explanation = modelling.explain(study)
        logged = recording.log(run, study, evaluation, explanation)
    promotion = recording.promote(run, logged, study, evaluation, ready.test_table)
    seconds = progress().seconds
    run.log(metrics={f"seconds_{name}": spent for name, spent in seconds.items()})
    return TrainResult.of(study, evaluation, explanation, logged, promotion, seconds)
