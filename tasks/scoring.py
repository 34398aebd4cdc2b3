"""Finding a model, and scoring or checking new rows with it."""

from prefect.runtime import flow_run

from foldwise.monitoring.check import check
from foldwise.monitoring.watch import Findings
from foldwise.schemas.operations import OutputSpec
from foldwise.scoring.batches import Batch
from foldwise.tasks.artifacts import publish, publish_link
from foldwise.tasks.stage import stage
from foldwise.tracking import loading
from foldwise.tracking.monitoring_log import log_findings
from foldwise.tracking.output import Scored, write_predictions
from foldwise.tracking.runs import TrackedRun


@stage(done=10)
def load_model(model: str) -> loading.StoredModel:
    return loading.load_model(model)


@stage(done=99)
def predict(model: loading.StoredModel, batch: Batch, out: OutputSpec | None) -> Scored:
    scored = write_predictions(batch, out, model.uri, flow_run.name)
    publish("Predictions", batch.recipe.name, [str(scored)])
    return scored


@stage(done=90)
def compare(model: loading.StoredModel, batch: Batch) -> Findings:
    return check(batch, model.reference)


@stage(done=99)
def log(run: TrackedRun, model: loading.StoredModel, findings: Findings) -> None:
    log_findings(run, model, findings)
    publish_link(run.url, run.experiment)
    publish("Drift", model.recipe.name, findings.alerts or [findings.verdict], [findings.drift])
