"""The train flow."""

from typing import Annotated

import pandas as pd
from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Completed, State
from pydantic import Field

from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.flows.scheduling import is_scheduled
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.sources import Source, Table, concurrently, redact
from foldwise.tasks import artifacts, data, modelling, preparation, recording
from foldwise.tasks.progress import log, progress
from foldwise.tracking.checkpoints import checkpoint
from foldwise.tracking.result import TrainResult
from foldwise.tracking.runs import TrackedRun, last_training
from foldwise.tracking.store import open_store
from foldwise.tracking.training_log import fingerprint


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
            table, test_table = _read(recipe, None)
            if is_scheduled() and (same := _same_as_last(run, recipe, table, test_table)):
                log.info(same)
                return Completed(name="Unchanged", message=same)
            return Completed(message=str(_fit(run, recipe, table, test_table).promotion))


def train_now(recipe: Recipe, frame: pd.DataFrame | None = None) -> TrainResult:
    """Run the flow in this process. `frame` stands for the recipe's main table."""

    def work() -> TrainResult:
        with _tracked(recipe) as run:
            return _fit(run, recipe, *_read(recipe, frame))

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


def _fingerprint(recipe: Recipe, *tables: Table | None) -> str:
    return fingerprint(recipe, [table.digest for table in tables if table is not None])


def _same_as_last(run: TrackedRun, recipe: Recipe, *tables: Table | None) -> str | None:
    last = last_training(run.client, recipe.name, _fingerprint(recipe, *tables))
    if last is None:
        return None
    return f"The data and the recipe are unchanged since {last.info.run_name}; nothing was trained."


def _fit(run: TrackedRun, recipe: Recipe, table: Table, test_table: Table | None) -> TrainResult:
    identity = _fingerprint(recipe, table, test_table)
    run.log(tags={"foldwise.fingerprint": identity})
    artifacts.publish_link(run.url, recipe.name)
    split = preparation.split(data.validate(table, recipe), recipe, test_table)
    plans = [
        preparation.handle_missing(split),
        preparation.handle_outliers(split),
        preparation.normalize(split),
        preparation.encode(split),
    ]
    with checkpoint(identity) as finished_work:
        study = modelling.search(split, plans, finished_work)
        evaluation = modelling.evaluate(study)
        explanation = modelling.explain(study)
        logged = recording.log(run, study, evaluation, explanation)
    promotion = recording.promote(run, logged, study, evaluation, (test_table or table).frame)
    seconds = progress().seconds
    run.log(metrics={f"seconds_{name}": spent for name, spent in seconds.items()})
    return TrainResult.of(study, evaluation, explanation, logged, promotion, seconds)
