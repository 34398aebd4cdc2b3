"""What makes a plain function a stage: a Prefect task that is timed and shows its progress."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast
from uuid import UUID

from prefect import get_client, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run

from foldwise.schemas.errors import FoldwiseError

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("foldwise")

_SECONDS_BETWEEN_UPDATES = 2.0


class RunCancelled(BaseException):
    """Someone pressed Cancel in Prefect. Like Ctrl-C, it is no failure for a handler to catch."""


class Progress:
    """A flow run's stage times and progress bar."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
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
def stages() -> Iterator[Progress]:
    """Time the stages in this block, and send the library's messages to the flow run's log."""
    handler = APILogHandler()
    # Worker threads belong to no run that Prefect knows of, and other runs have their own handler.
    current = Progress()
    handler.addFilter(lambda _: _progress.get(None) is current)
    token = _progress.set(current)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield current
        current.show(100)
    finally:
        log.removeHandler(handler)
        _progress.reset(token)


def stage(done: float, **options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a task of a function. `done` is the share of its flow, in percent, that ends with it."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def timed(*args: P.args, **kwargs: P.kwargs) -> R:
            name, current, start = function.__name__, progress(), time.perf_counter()
            try:
                result = function(*args, **kwargs)
            except FoldwiseError as error:
                # Prefect logs the chain of causes, and a driver's message may quote a password.
                raise error from None
            spent = current.seconds.get(name, 0) + time.perf_counter() - start
            current.seconds[name] = round(spent, 3)
            current.show(done)
            return result

        # Caching would hash, and persisting would write, every table that passes between stages.
        prefect_task = task(timed, cache_policy=NO_CACHE, persist_result=False, **options)
        return cast(Callable[P, R], prefect_task)

    return decorate
