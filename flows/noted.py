"""Recording in Prefect the runs of commands that started no server."""

from contextlib import suppress
from datetime import datetime

from mlflow.exceptions import MlflowException
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.objects import FlowRun
from prefect.events import emit_event
from prefect.states import Scheduled, State, StateType

from foldwise.flows.monitor import monitor
from foldwise.flows.recovery import flow_runs
from foldwise.flows.score import score
from foldwise.tasks.artifacts import OPEN_IN_MLFLOW
from foldwise.tracking.addresses import addresses
from foldwise.tracking.notes import Note, finished_notes
from foldwise.tracking.runs import prefect_tags
from foldwise.tracking.store import open_store

# A year of hourly commands must not keep `up` from its other duties.
_MOST_AT_ONCE = 20


def record_noted_runs() -> None:
    for note in finished_notes(_MOST_AT_ONCE):
        with get_client(sync_client=True) as client:
            _record(client, note)


def _record(client: SyncPrefectClient, note: Note) -> None:
    started = datetime.fromisoformat(note.started)
    [run] = flow_runs(client, name={"any_": [note.name]}) or [
        # The server stamps every state with its own clock, but lists a run at its scheduled time.
        client.create_flow_run(
            score if note.flow == score.name else monitor,
            note.name,
            note.parameters,
            state=Scheduled(scheduled_time=started),
        )
    ]
    if note.mlflow_run:
        _link(client, run, note.mlflow_run)
    if note.event:
        emit_event(**note.event)
    name = "Drifted" if note.event else None
    ending: State = State(type=StateType(note.state), name=name, message=note.message)
    client.set_flow_run_state(run.id, ending, force=True)


def _link(client: SyncPrefectClient, run: FlowRun, mlflow_run: str) -> None:
    """Each tool's run to the other's."""
    store = open_store()
    with suppress(MlflowException):  # the run may have been deleted since
        url = addresses().run(store.get_run(mlflow_run).info.experiment_id, mlflow_run)
        for name, value in prefect_tags(str(run.id)).items():
            store.set_tag(mlflow_run, name, value)
        link = f"[{OPEN_IN_MLFLOW}]({url})"
        client.create_artifact(
            ArtifactCreate(type="markdown", data=link, description="MLflow run", flow_run_id=run.id)
        )
