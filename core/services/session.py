"""Setting this process up to run flows."""

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from foldwise.services.imports import without_collection
from foldwise.services.messages import progress_on_stderr, quiet_libraries
from foldwise.services.private import Api, private_server
from foldwise.tracking.liveness import any_run_ended

_one_reader = threading.Lock()


@contextmanager
def session(flow_module: str) -> Iterator[None]:
    """Everything that the flows of a module need to run in this process.

    The module is imported, and the MLflow store opened, while the Prefect server starts.
    """
    wait_for_api = _prefect_api()
    with progress_on_stderr(), ExitStack() as stack:
        stack.callback(gc.unfreeze)
        with without_collection():
            import_module(flow_module)
            from foldwise.services.connection import connected
            from foldwise.tracking.store import open_store

            stack.enter_context(quiet_libraries())
            open_store()
        with connected(*wait_for_api()):
            yield


def close_dead_runs_if_any() -> None:
    """For commands that run no flow, and so start a Prefect server only when there is a need."""
    if any_run_ended():
        with session("foldwise.flows.recovery"):
            from foldwise.flows.recovery import close_dead_runs

            close_dead_runs()


def secret_block(name: str) -> str:
    """A secret for such a command. Sources ask from several threads."""
    with _one_reader, session("foldwise.tasks.secrets"):
        from foldwise.tasks.secrets import read_secret

        return read_secret(name)


def _prefect_api() -> Callable[[], Api]:
    """The team's server if one is named, else a private one. Calling the result waits for it."""
    if url := os.environ.get("PREFECT_API_URL"):
        return lambda: (url, os.environ.get("PREFECT_API_AUTH_STRING"))
    return private_server().api
