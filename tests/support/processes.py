"""Running the installed command as a user does, and finding what it leaves running."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from support.flows import SERVER_VARIABLES

FOLDWISE = Path(sys.executable).with_name("foldwise")


def start(folder, *arguments, env=None, **options):
    """With no server named, unless `env` names one."""
    plain = {name: value for name, value in os.environ.items() if name not in SERVER_VARIABLES}
    plain["PYTHONPATH"] = str(Path(__file__).parents[1])  # for the estimators in support.faults
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [FOLDWISE, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=plain | (env or {}), **(pipes | options))


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out


def working_in_folder(folder):
    """The live processes, other than this one, whose working folder this is."""
    return [
        process
        for process in psutil.process_iter(["cwd", "status"])
        if process.info["cwd"] == str(folder)
        and process.info["status"] != psutil.STATUS_ZOMBIE
        and process.pid != os.getpid()
    ]


def wait_for(condition, what, seconds=120):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.2)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
