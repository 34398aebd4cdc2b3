"""What a monitoring run records."""

from foldwise.monitoring.watch import Findings
from foldwise.sources import write_csv
from foldwise.tracking.liveness import scratch_folder
from foldwise.tracking.loading import StoredModel
from foldwise.tracking.runs import TrackedRun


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
