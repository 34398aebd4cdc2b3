"""The score flow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from prefect import flow
from prefect.states import Completed, State
from pydantic import Field

from foldwise.flows.batch import Data, Model, batch_of, recipe_for
from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.operations import OutputSpec
from foldwise.sources import redact
from foldwise.tasks import scoring


@flow(name="score", flow_run_name=name_deployed_run, persist_result=False)
def score(
    model: Model,
    data: Data = "",
    out: Annotated[str, Field(description="A .csv or .parquet file. Blank: the recipe's.")] = "",
) -> State:
    """Write a model's predictions for new rows."""
    with deployed_run():
        return Completed(message=str(_score(model, data, OutputSpec(path=out) if out else None)))


def score_now(
    model: str, data: str | None, out: OutputSpec | None, overrides: Sequence[str] = ()
) -> scoring.Scored:
    """Run the flow in this process."""
    shown = {"model": model, "data": redact(data or "")}
    return run_directly(score.name, "score", shown, lambda: _score(model, data, out, overrides))


def _score(
    model: str, data: str | None, out: OutputSpec | None, overrides: Sequence[str] = ()
) -> scoring.Scored:
    stored = scoring.load_model(model)
    recipe = recipe_for(model, stored)
    batch = batch_of(stored, recipe, data, recipe.score, overrides)
    if out is not None:
        return scoring.predict(stored, batch, out.anchored(Path.cwd()))
    if recipe.score.out is None:
        raise FoldwiseError("Say where to write: --out FILE, or `score.out` in the recipe.")
    return scoring.predict(stored, batch, recipe.score.out.anchored(recipe.folder))
