"""The score flow."""

from typing import Annotated

from prefect import flow
from prefect.states import Completed, State
from pydantic import Field

from foldwise.flows.batch import Data, Model
from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.schemas.operations import OutputSpec
from foldwise.tasks import scoring
from foldwise.tasks.secrets import read_secret
from foldwise.tracking.output import Scored
from foldwise.tracking.request import Request


@flow(name="score", flow_run_name=name_deployed_run, persist_result=False)
def score(
    model: Model,
    data: Data = "",
    out: Annotated[str, Field(description="A .csv or .parquet file. Blank: the recipe's.")] = "",
) -> State:
    """Write a model's predictions for new rows."""
    with deployed_run():
        scored = _score(Request("score", model, data), OutputSpec(path=out) if out else None)
        return Completed(message=str(scored))


def score_now(request: Request, out: OutputSpec | None) -> Scored:
    """Run the flow in this process."""
    return run_directly(score.name, "score", request.shown, lambda: _score(request, out))


def _score(request: Request, out: OutputSpec | None) -> Scored:
    stored = scoring.load_model(request.model)
    return scoring.predict(stored, request.batch(stored, read_secret), out)
