"""What a training run records. The names are the same in every run, so that runs compare."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities import Dataset, DatasetInput

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.study import Entry, Split, Study
from foldwise.tracking.addresses import LEADERBOARD_VIEW
from foldwise.tracking.fingerprint import DIGEST_LENGTH, short_digest
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.store import local_folder
from foldwise.tracking.workspace import state_folder


def row_counts(split: Split) -> dict[str, int]:
    dataset = split.dataset
    return {
        "read": int(dataset.rows_read),
        "rejected": int(dataset.rows_set_aside),
        "train": len(split.train),
        "test": len(split.test),
    }


def log_findings(run: TrackedRun, study: Study, evaluation: Evaluation) -> None:
    split, best = study.split, study.selection.best
    metric, data = split.metric.name, split.dataset.digest[:DIGEST_LENGTH]
    run.log(
        params={
            "target": split.target.column,
            "kind": split.target.kind,
            "metric": metric,
            "data_digest": data,
            "test_digest": short_digest(np.sort(split.test_keys).tobytes()),
            "folds": len(split.folds),
            "seed": split.recipe.split.seed,
            **_settings(best),
        },
        metrics=_scores(best, metric)
        | _prefixed("test_", evaluation.test)
        | _prefixed("baseline_", evaluation.baseline)
        | _prefixed("last_value_", evaluation.last_value)
        | _prefixed("rows_", row_counts(split)),
        tags=_prefixed("library.", study.predictor.versions),
    )
    table = Dataset(next(iter(split.recipe.sources)), data, "code", json.dumps({"tags": {}}))
    run.client.log_inputs(run.id, [DatasetInput(table, [])])
    for entry in study.selection.leaders:
        run.log_child(entry.model, _settings(entry), _scores(entry, metric), entry.error)
    _set_leaderboard(run, split)


def log_files(run: TrackedRun, folder: Path) -> Path:
    """Log a folder's files. Returns a local folder that keeps them."""
    run.client.log_artifacts(run.id, str(folder))
    kept = local_folder(run.client.get_run(run.id).info.artifact_uri)
    return kept or folder.rename(state_folder("artifacts") / run.id)


def _set_leaderboard(run: TrackedRun, split: Split) -> None:
    """The runs table shows no metric by default, but it can open on a view stored in a tag."""
    metric = split.metric.name
    ranked = f"metrics.`{'test' if len(split.test) else 'cv'}_{metric}`"
    scores = [f"metrics.`{part}_{metric}`" for part in ("test", "cv", "baseline")]
    facts = [f"params.`{name}`" for name in ("model", "data_digest", "test_digest")]
    view = {
        "selectedColumns": [*scores, *facts, "tags.`version`", "tags.`promoted`"],
        "orderByKey": ranked,
        "orderByAsc": not split.metric.greater_is_better,
        "searchFilter": "metrics.rows_train > 0",
    }
    tag = f"mlflow.sharedViewState.{LEADERBOARD_VIEW}"
    run.client.set_experiment_tag(run.experiment_id, tag, json.dumps(view))


def _settings(entry: Entry) -> dict[str, Any]:
    # A parameter's name may hold a column's, and MLflow refuses most signs in a key.
    named = {_key(f"param_{name}"): value for name, value in entry.params.items()}
    return {"model": entry.model, **named}


def _key(name: str) -> str:
    plain = re.sub(r"[^\w .-]", "_", name)[:200]
    return plain if plain == name else f"{plain}_{short_digest(name.encode())[:4]}"


def _scores(entry: Entry, metric: str) -> dict[str, float]:
    scores = {f"cv_{metric}": entry.mean, "cv_se": entry.se, f"train_{metric}": entry.train_score}
    return {name: value for name, value in scores.items() if not math.isnan(value)}


def _prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in values.items()}
