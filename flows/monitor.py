"""The monitor flow."""

from prefect import flow
from prefect.deployments import run_deployment
from prefect.events import emit_event
from prefect.runtime import flow_run
from prefect.states import Completed, State

from foldwise.flows.batch import Data, Model
from foldwise.flows.launch import deployed_run, name_deployed_run, run_directly
from foldwise.monitoring.watch import Findings
from foldwise.schemas.recipe import Recipe
from foldwise.tasks import scoring
from foldwise.tasks.progress import log
from foldwise.tasks.secrets import read_secret
from foldwise.tracking.monitoring_log import drift_event, monitoring_run
from foldwise.tracking.request import Request


@flow(name="monitor", flow_run_name=name_deployed_run, persist_result=False)
def monitor(model: Model, data: Data = "") -> State:
    """Look for drift in new rows and, given labels, for lost accuracy."""
    with deployed_run():
        recipe, _, findings = _monitor(Request("monitor", model, data))
        if findings.alerts and recipe.monitor.retrain:
            run_deployment(f"train/{recipe.name}", timeout=0, as_subflow=False)
            log.info("Asked train/%s for a new model", recipe.name)
        return Completed(name="Drifted" if findings.alerts else None, message=findings.verdict)


def monitor_now(request: Request) -> tuple[str, Findings]:
    """Run the flow in this process. Returns the MLflow run's id, and what it found."""
    return run_directly(monitor.name, "monitor", request.shown, lambda: _monitor(request)[1:])


def _monitor(request: Request) -> tuple[Recipe, str, Findings]:
    stored = scoring.load_model(request.model)
    batch = request.batch(stored, read_secret)
    with monitoring_run(batch.recipe.name, flow_run.name, flow_run.id) as run:
        findings = scoring.compare(stored, batch)
        scoring.log(run, stored, findings)
    if findings.alerts:
        emit_event(**drift_event(batch.recipe.name, run, findings))
    return batch.recipe, run.id, findings
