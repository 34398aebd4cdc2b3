"""What a scheduled run does differently."""

from datetime import UTC, datetime
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.context import FlowRunContext
from prefect.runtime import deployment
from prefect.states import Cancelled, State

from foldwise.tasks.progress import log


def is_scheduled() -> bool:
    """Whether a schedule started this run, as opposed to a person or another flow."""
    context = FlowRunContext.get()
    return bool(context and context.flow_run and context.flow_run.auto_scheduled)


def absorb_late_runs() -> None:
    """Cancel the schedule's other overdue runs: they would repeat this one on the same data."""
    if not is_scheduled():
        return
    overdue = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [UUID(deployment.id)]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "tags": {"all_": ["auto-scheduled"]},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    with get_client(sync_client=True) as client:
        while late := client.read_flow_runs(flow_run_filter=overdue):
            for run in late:
                skipped: State = Cancelled(
                    name="Skipped", message="Another run caught up for this one."
                )
                client.set_flow_run_state(run.id, skipped, force=True)
            log.info("Skipped %d late runs of this schedule", len(late))
