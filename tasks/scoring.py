"""Finding a model, and scoring or checking new rows with it."""

from dataclasses import dataclass
from pathlib import Path

from prefect.runtime import flow_run

from foldwise.monitoring.check import check
from foldwise.monitoring.watch import Findings
from foldwise.schemas.operations import OutputSpec
from foldwise.scoring.batches import Batch
from foldwise.scoring.files import check_file, write_file
from foldwise.scoring.predictions import Predictions
from foldwise.sources import redact
from foldwise.sources.secrets import expand
from foldwise.tasks.artifacts import publish, publish_link
from foldwise.tasks.stage import stage
from foldwise.tracking import loading
from foldwise.tracking.liveness import draft_beside, scratch_folder
from foldwise.tracking.monitoring_log import log_findings
from foldwise.tracking.runs import TrackedRun


@dataclass(frozen=True)
class Scored:
    model_uri: str
    rows: int
    problems: int
    unseen_levels: dict[str, int]  # rows, by column
    out: str

    def __str__(self) -> str:
        flagged = f" {self.problems:,} have a `problem`." if self.problems else ""
        if self.unseen_levels:
            counts = ", ".join(f"{name} ({rows:,})" for name, rows in self.unseen_levels.items())
            flagged += f" Rows with a level that training never saw: {counts}."
        return f"Wrote {self.rows:,} predictions of {self.model_uri} to {self.out}.{flagged}"


@stage(done=10)
def load_model(model: str) -> loading.StoredModel:
    return loading.load_model(model)


@stage(done=99)
def predict(model: loading.StoredModel, batch: Batch, out: OutputSpec) -> Scored:
    predictions = Predictions(batch)
    inputs = [batch.source, *batch.recipe.sources.values()]
    if out.path is not None:
        check_file(Path(out.path), inputs)
        path = Path(out.path).resolve()
        write_file(predictions, path, draft_beside(path, flow_run.name))
    else:
        from foldwise.scoring.tables import check_table, write_table

        url = expand(str(out.url), batch.secret)
        check_table(out, url, inputs)
        write_table(predictions, out, url, scratch_folder(flow_run.name) / "spool")
    place = out.path or f"{out.table} in {redact(str(out.url))}"
    scored = Scored(
        model.uri, predictions.rows, predictions.problems, dict(predictions.unseen_levels), place
    )
    publish("Predictions", batch.recipe.name, [str(scored)])
    return scored


@stage(done=90)
def compare(model: loading.StoredModel, batch: Batch) -> Findings:
    return check(batch, model.reference)


@stage(done=99)
def log(run: TrackedRun, model: loading.StoredModel, findings: Findings) -> None:
    log_findings(run, model, findings)
    publish_link(run.url, run.experiment)
    publish("Drift", model.recipe.name, findings.alerts or ["No drift found."], [findings.drift])
