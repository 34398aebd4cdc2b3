"""What a monitoring run records."""

from typing import Any

from foldwise.monitoring.watch import ALERTS_TOLD, Findings
from foldwise.sources import write_csv
from foldwise.tracking.liveness import scratch_folder
from foldwise.tracking.loading import StoredModel
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.store import open_store

DRIFT_EVENT = "foldwise.drift.detected"


def monitoring_run(recipe_name: str, run_name: str, flow_run_id: str | None = None) -> TrackedRun:
    return TrackedRun(open_store(), f"{recipe_name}-monitoring", run_name, flow_run_id)


def drift_event(recipe_name: str, run: TrackedRun, findings: Findings) -> dict[str, Any]:
    """The arguments of Prefect's `emit_event`."""
    return {
        "event": DRIFT_EVENT,
        "resource": {"prefect.resource.id": f"foldwise.model.{recipe_name}"},
        "payload": {"alerts": findings.alerts[:ALERTS_TOLD], "mlflow": run.url},
    }


def log_findings(run: TrackedRun, model: StoredModel, findings: Findings) -> None:
    drift = findings.drift
    predictions = drift[drift["column"].isin(model.reference.predictions)]
    metrics = {
        "rows": findings.rows,
        "rows_with_problems": findings.problem_rows,
        "rows_labelled": findings.labelled_rows,
        "alerts": len(findings.alerts),
        "columns_drifted": (drift["drifted"] != "").sum(),
        "largest_shift": drift["shift"].max(),
        "largest_new_level_share": drift["new_level_share"].max(),
        "largest_missing_share": drift["missing_now"].max(),
        **({"prediction_shift": predictions["shift"].max()} if len(predictions) else {}),
        **{f"live_{name}": score for name, score in findings.performance.items()},
    }
    run.log({"model": model.uri}, metrics, {"alerts": " ".join(findings.alerts)})
    folder = scratch_folder(run.name) / "artifacts"
    folder.mkdir()
    write_csv(drift, folder / "drift.csv")
    run.client.log_artifacts(run.id, str(folder))
