"""Recording, in both tools, the end of runs that died before they could."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Cancelled, Crashed

from foldwise.tracking.liveness import DIED, ended_runs, is_alive
from foldwise.tracking.runs import mark_killed
from foldwise.tracking.store import open_store

_UNDER_WAY = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


def close_dead_runs() -> None:
    for name in ended_runs():
        mark_killed(open_store(), name, DIED)
        with get_client(sync_client=True) as client:
            for run in flow_runs(client, name={"any_": [name]}):
                _close(client, run)


def close_unstarted_runs(deployments: Collection[UUID]) -> None:
    """For a runner that is starting: runs that its forerunner took up, but never began."""
    with get_client(sync_client=True) as client:
        for run in flow_runs(client, deployment_id={"any_": list(deployments)}, state=_UNDER_WAY):
            if not is_alive(run.name):
                _close(client, run)


def flow_runs(client: SyncPrefectClient, **conditions: Any) -> list[FlowRun]:
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(conditions))


def _close(client: SyncPrefectClient, run: FlowRun) -> None:
    if run.state is not None and not (run.state.is_final() or run.state.is_scheduled()):
        ending = Cancelled if run.state.is_cancelling() else Crashed
        client.set_flow_run_state(run.id, ending(message=DIED), force=True)
    tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [run.id]}, "state": _UNDER_WAY})
    for task_run in client.read_task_runs(task_run_filter=tasks):
        client.set_task_run_state(task_run.id, Crashed(message=DIED), force=True)
