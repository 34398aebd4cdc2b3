"""The two ways a flow run begins: in the process that asks for it, or from a deployment."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
from prefect import flow, get_client
from prefect.exceptions import TerminationSignal
from prefect.flow_engine import run_flow
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled, Pending, State

from foldwise.flows.recovery import close_dead_runs
from foldwise.flows.scheduling import absorb_late_runs
from foldwise.schemas.errors import FoldwiseError
from foldwise.sources import redact
from foldwise.tasks.progress import RunCancelled, showing_progress
from foldwise.tracking.liveness import alive, new_run_name

R = TypeVar("R")

RUNNER_PID = "FOLDWISE_RUNNER_PID"
ANY_TABLE = "any-table"  # the deployment that belongs to no recipe
_SECONDS_TO_RECORD_THE_END = 5


def run_directly(flow_name: str, subject: str, shown: dict[str, Any], work: Callable[[], R]) -> R:
    """Do `work` as a flow run whose recorded parameters are `shown`.

    Prefect stores a flow's real parameters as JSON, which suits neither a table nor a password.
    """
    results: list[R] = []

    @flow(name=flow_name, validate_parameters=False, persist_result=False)
    def direct(work: Callable[[], R]) -> State | None:
        try:
            with showing_progress():
                results.append(work())
        except RunCancelled:
            return Cancelled()
        return None

    close_dead_runs()
    name = new_run_name(subject)
    with alive(name):
        with get_client(sync_client=True) as client:
            created = client.create_flow_run(direct, name, shown, state=Pending())
        state: Any = run_flow(direct, created, {"work": work}, return_type="state")
        if state.is_cancelled():
            raise FoldwiseError("The run was cancelled in Prefect.")
        state.result(_sync=True)
    return results.pop()


def name_deployed_run() -> str:
    """Named after the recipe, or after the table in a run of the general deployment."""
    if deployment.name not in (None, ANY_TABLE):
        return new_run_name(deployment.name)
    given = flow_run.parameters
    return new_run_name(given.get("target") or Path(redact(given.get("data", ""))).stem)


@contextmanager
def deployed_run() -> Iterator[None]:
    if runner := os.environ.get(RUNNER_PID):
        threading.Thread(target=_die_with, args=[int(runner)], daemon=True).start()
    close_dead_runs()
    with alive(flow_run.name), showing_progress():
        absorb_late_runs()
        try:
            yield
        except FoldwiseError as error:
            raise error from None
        except (KeyboardInterrupt, TerminationSignal):
            # Once Prefect has recorded the end, the process need not wait for fits under way.
            ending = threading.Timer(_SECONDS_TO_RECORD_THE_END, os._exit, [0])
            ending.daemon = True
            ending.start()
            raise


def _die_with(pid: int) -> None:
    """A killed runner cannot stop its runs, so each watches it."""
    with suppress(psutil.NoSuchProcess):
        runner = psutil.Process(pid)
        while runner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
