"""One MLflow run, from its start to a recorded end."""

import time
from collections.abc import Mapping
from functools import cached_property
from types import TracebackType
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import LoggedModelStatus, Metric, Param, Run, RunTag

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources import redact
from foldwise.tracking.addresses import addresses
from foldwise.tracking.store import artifact_root
from foldwise.tracking.workspace import lock

# The UI opens every experiment on its GenAI pages unless told otherwise.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
_LONGEST_TEXT = 5000


class TrackedRun:
    """Created on first use, so that a flow with nothing to do leaves no run behind.

    It names its run in every call, and so ignores MLflow's active run and MLFLOW_RUN_ID.
    """

    def __init__(
        self, client: MlflowClient, experiment: str, name: str, flow_run_id: str | None = None
    ) -> None:
        self.client = client
        self.experiment = experiment
        self.name = name
        self._flow_run_id = flow_run_id

    @cached_property
    def experiment_id(self) -> str:
        return experiment_named(self.client, self.experiment)

    @cached_property
    def id(self) -> str:
        tags = {"foldwise.run": self.name}
        tags |= prefect_tags(self._flow_run_id) if self._flow_run_id else {}
        return self.client.create_run(self.experiment_id, tags=tags, run_name=self.name).info.run_id

    @property
    def url(self) -> str:
        return addresses().run(self.experiment_id, self.id)

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, Any] | None = None,
        run_id: str | None = None,
    ) -> None:
        now = int(time.time() * 1000)
        self.client.log_batch(
            run_id or self.id,
            [Metric(key, float(value), now, 0) for key, value in (metrics or {}).items()],
            [Param(key, _text(value)) for key, value in (params or {}).items()],
            [RunTag(key, _text(value)) for key, value in (tags or {}).items()],
        )

    def log_child(
        self, name: str, params: Mapping[str, Any], metrics: Mapping[str, float], error: str | None
    ) -> None:
        tags = {"mlflow.parentRunId": self.id, "foldwise.run": self.name}
        child = self.client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id
        self.log(params, metrics, {"error": error} if error else {}, child)
        self.client.set_terminated(child, "FAILED" if error else "FINISHED")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            if "id" in vars(self):
                self.client.set_terminated(self.id)
        elif isinstance(error, Exception):
            cause = str(error) if isinstance(error, FoldwiseError) else repr(error)
            _end_badly(self.client, self.client.get_run(self.id), "FAILED", redact(cause))
        else:
            mark_killed(self.client, self.name, "It was cancelled or interrupted.")


def prefect_tags(flow_run_id: str) -> dict[str, str]:
    link = addresses().flow_run(flow_run_id)
    return {
        "prefect.flow_run_id": flow_run_id,
        "prefect.url": link,
        "mlflow.note.content": f"[Open this run in Prefect]({link})",
    }


def experiment_named(client: MlflowClient, name: str) -> str:
    """The experiment's id. One that is absent is created, and one that was deleted restored."""
    with lock("experiments"):
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            root = artifact_root()
            location = None if root is None else (root / name).as_uri()
            return client.create_experiment(name, location, _EXPERIMENT_TAGS)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id


def mark_killed(client: MlflowClient, run_name: str, cause: str) -> None:
    """Close whatever the run of this name left open."""
    experiments = [each.experiment_id for each in client.search_experiments()]
    left_open = f"tags.`foldwise.run` = '{run_name}' and attributes.status = 'RUNNING'"
    for run in client.search_runs(experiments, left_open):
        _end_badly(client, run, "KILLED", cause)


def _end_badly(client: MlflowClient, run: Run, status: str, cause: str) -> None:
    half_written = f"source_run_id = '{run.info.run_id}' and status = 'PENDING'"
    for model in client.search_logged_models([run.info.experiment_id], half_written):
        client.finalize_logged_model(model.model_id, LoggedModelStatus.FAILED)
    client.set_tag(run.info.run_id, "error", _text(cause))
    client.set_terminated(run.info.run_id, status)


def last_training(client: MlflowClient, name: str, fingerprint: str | None = None) -> Run | None:
    """The experiment's latest training run that finished, or the latest with this fingerprint."""
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return None
    wanted = "!= ''" if fingerprint is None else f"= '{fingerprint}'"
    finished = f"tags.`foldwise.fingerprint` {wanted} and attributes.status = 'FINISHED'"
    return next(iter(client.search_runs([experiment.experiment_id], finished, max_results=1)), None)


def _text(value: Any) -> str:
    return str(value)[:_LONGEST_TEXT]
