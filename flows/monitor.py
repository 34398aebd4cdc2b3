"""The monitor flow."""

from collections.abc import Sequence

from prefect import flow
from prefect.deployments import run_deployment
from prefect.events import emit_event
from prefect.runtime import flow_run
from prefect.states import Completed, State

from foldwise.flows.batch import Data, Model, batch_of, recipe_for
from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.monitoring.watch import Findings
from foldwise.schemas.recipe import Recipe
from foldwise.sources import redact
from foldwise.tasks import scoring
from foldwise.tasks.progress import log
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.store import open_store

DRIFT_EVENT = "foldwise.drift.detected"
_ALERTS_IN_EVENT = 50


@flow(name="monitor", flow_run_name=name_deployed_run, persist_result=False)
def monitor(model: Model, data: Data = "") -> State:
    """Look for drift in new rows and, given labels, for lost accuracy."""
    with deployed_run():
        recipe, _, findings = _monitor(model, data)
        if not findings.alerts:
            return Completed(message="No drift found.")
        if recipe.monitor.retrain:
            run_deployment(f"train/{recipe.name}", timeout=0, as_subflow=False)
            log.info("Asked train/%s for a new model", recipe.name)
        return Completed(name="Drifted", message=" ".join(findings.alerts[:_ALERTS_IN_EVENT]))


def monitor_now(
    model: str, data: str | None, overrides: Sequence[str] = ()
) -> tuple[str, Findings]:
    """Run the flow in this process. Returns the MLflow run's id, and what it found."""
    shown = {"model": model, "data": redact(data or "")}
    return run_directly(
        monitor.name, "monitor", shown, lambda: _monitor(model, data, overrides)[1:]
    )


def _monitor(
    model: str, data: str | None, overrides: Sequence[str] = ()
) -> tuple[Recipe, str, Findings]:
    stored = scoring.load_model(model)
    recipe = recipe_for(model, stored)
    with TrackedRun(open_store(), f"{recipe.name}-monitoring", flow_run.name, flow_run.id) as run:
        batch = batch_of(stored, recipe, data, recipe.monitor, overrides)
        findings = scoring.compare(stored, batch)
        scoring.log(run, stored, findings)
    if findings.alerts:
        emit_event(
            DRIFT_EVENT,
            {"prefect.resource.id": f"foldwise.model.{recipe.name}"},
            payload={"alerts": findings.alerts[:_ALERTS_IN_EVENT], "mlflow": run.url},
        )
    return recipe, run.id, findings
