"""A flow run's stage times, progress bar and log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast
from uuid import UUID

from prefect import get_client
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run

log = logging.getLogger("foldwise")

_SECONDS_BETWEEN_UPDATES = 2.0


class RunCancelled(BaseException):
    """Someone pressed Cancel in Prefect. Like Ctrl-C, it is no failure for a handler to catch."""


class Progress:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.results: dict[int, Any] = {}  # of the finished stages, by the id of their value
        self._flow_run_id = UUID(flow_run.id)
        self._bar = cast(UUID, create_progress_artifact(0, description="Progress"))
        self._shown_at = time.monotonic()

    def show(self, percent: float) -> None:
        if percent < 100 and time.monotonic() - self._shown_at < _SECONDS_BETWEEN_UPDATES:
            return
        self._shown_at = time.monotonic()
        update_progress_artifact(self._bar, percent)
        if percent < 100:
            self._stop_if_cancelled()

    def _stop_if_cancelled(self) -> None:
        """No runner watches a run that a command started, so it looks for itself."""
        with get_client(sync_client=True) as client:
            run = client.read_flow_run(self._flow_run_id)
        if run.deployment_id is None and run.state and run.state.is_cancelling():
            raise RunCancelled


_progress: ContextVar[Progress] = ContextVar("progress")


def progress() -> Progress:
    return _progress.get()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Time the stages in this block, and send the library's messages to the flow run's log."""
    current, handler = Progress(), APILogHandler()
    # Worker threads belong to no run that Prefect knows of, and other runs have their own handler.
    handler.addFilter(lambda _: _progress.get(None) is current)
    token = _progress.set(current)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
        current.show(100)
    finally:
        log.removeHandler(handler)
        _progress.reset(token)
        # Prefect holds on to them, and a notebook would keep every table that it has trained on.
        for sealed in current.results.values():
            sealed.value = None
