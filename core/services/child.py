"""A server in a child process that cannot outlive this one."""

import json
import os
import subprocess
import sys
from typing import Self

from foldwise.schemas.errors import FoldwiseError
from foldwise.tracking.workspace import state_folder

_SECONDS_TO_STOP = 20


class ChildServer:
    """Starts at once and in the background. It stops when its stdin closes, however that comes."""

    def __init__(
        self, app: str, env: dict[str, str], host: str = "127.0.0.1", port: int = 0
    ) -> None:
        self._app = app
        self._log = state_folder("logs") / f"{app}.log"
        # -P keeps the user's own files from shadowing installed modules.
        command = [sys.executable, "-P", "-m", "foldwise.services.server"]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [*command, json.dumps({"app": app, "host": host, "port": port})],
                env=os.environ | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # Ctrl-C must not stop the server before the runs have recorded their end.
                start_new_session=True,
            )

    def wait_until_ready(self) -> int:
        """The port that it answers on. To be asked once."""
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise self._stopped()
        return int(line)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def check(self) -> None:
        if not self.running:
            raise self._stopped()

    def _stopped(self) -> FoldwiseError:
        last_words = "".join(self._log.read_text(errors="replace").strip().splitlines()[-1:])
        return FoldwiseError(f"The {self._app} server stopped: {last_words} See {self._log}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()
