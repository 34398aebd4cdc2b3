"""The Prefect server that a command's flow talks to."""

import gc
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from urllib.parse import quote

from foldwise.services.child import ChildServer
from foldwise.services.messages import progress_on_stderr
from foldwise.services.network import bypass_proxy
from foldwise.tracking.liveness import any_run_ended
from foldwise.tracking.workspace import state_folder

Api = tuple[str, str | None]  # address, and user:password


def server_settings(auth: str | None) -> dict[str, str]:
    """The environment of any Prefect server on this folder's database."""
    home = state_folder("prefect")
    database = f"sqlite+aiosqlite:///{quote(str(home / 'prefect.db'))}"
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        # On disk, so that a deployment's slot can be freed after its server was killed.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        **({"PREFECT_SERVER_API_AUTH_STRING": auth} if auth else {}),
    }


@contextmanager
def session(flow_module: str) -> Iterator[None]:
    """Everything that the flows of a module need to run in this process.

    The module is imported, and the MLflow store opened, while the Prefect server starts.
    """
    with prefect_api() as wait_for_api, progress_on_stderr(), ExitStack() as stack:
        stack.callback(gc.unfreeze)
        with _without_collection():
            import_module(flow_module)
            from foldwise.services.connection import connected, quiet_libraries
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


@contextmanager
def prefect_api() -> Iterator[Callable[[], Api]]:
    """The team's server if one is named, else a private one. Calling the result waits for it."""
    if url := os.environ.get("PREFECT_API_URL"):
        yield lambda: (url, os.environ.get("PREFECT_API_AUTH_STRING"))
        return
    bypass_proxy()
    auth = f"foldwise:{secrets.token_hex(16)}"
    quick = {"PREFECT_SERVER_UI_ENABLED": "false", "PREFECT_API_BLOCKS_REGISTER_ON_START": "false"}
    with ChildServer("prefect", server_settings(auth) | quick) as server:
        yield lambda: (f"http://127.0.0.1:{server.wait_until_ready()}/api", auth)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Imports make no garbage, and looking for it, then or later, costs a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
