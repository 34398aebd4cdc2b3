"""The Prefect server of a process that has been told of none."""

import atexit
import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

from foldwise.services.child import ChildServer
from foldwise.services.network import bypass_proxy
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


class PrivateServer(ChildServer):
    """Without a UI or a scheduler, behind a password that only this process knows."""

    def __init__(self) -> None:
        bypass_proxy()
        self._auth = f"foldwise:{secrets.token_hex(16)}"
        self._database = state_folder("prefect") / "prefect.db"
        self._opened: os.stat_result | None = None
        quick = {
            "PREFECT__SERVER_EPHEMERAL": "1",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        }
        super().__init__("prefect", server_settings(self._auth) | quick)
        self._port = ThreadPoolExecutor(1).submit(self._warm_up)

    def api(self) -> Api:
        """Waits until the server answers."""
        return f"http://127.0.0.1:{self._port.result()}/api", self._auth

    def serves_this_folder(self) -> bool:
        """Not so once it has died, or the folder has been left, moved or emptied."""
        here = state_folder("prefect") / "prefect.db"
        if not self.running or here != self._database:
            return False
        return self._opened is None or (
            here.exists() and os.path.samestat(self._opened, here.stat())
        )

    def _warm_up(self) -> int:
        """The first request builds the server's routes, so it is sent while the caller imports."""
        port = self.wait_until_ready()
        self._opened = self._database.stat()
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/api/ready")
            connection.getresponse().read()
        return port


_turns = threading.Lock()  # several threads may train at once
_kept: list[PrivateServer] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_kept.clear)  # only its parent can stop a server


def private_server() -> PrivateServer:
    """Started on first use and kept for the next, since a start takes seconds."""
    with _turns:
        if not (_kept and _kept[0].serves_this_folder()):
            stop_private_server()
            _kept.append(PrivateServer())
        return _kept[0]


@atexit.register
def stop_private_server() -> None:
    while _kept:
        _kept.pop().stop()
