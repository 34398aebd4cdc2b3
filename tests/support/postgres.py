"""A real, throwaway PostgreSQL server on the loopback interface."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT

import psycopg
import pytest

USER = "analyst"
PASSWORD = "s3cret-w0rd"


@contextmanager
def postgres_server():
    """Yield the URL, password included, of an empty database. Skip where none is installed."""
    programs = _programs()
    # PostgreSQL refuses to run as root, and pytest's own folders are closed to other users.
    account = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="foldwise-postgres-") as scratch:
        folder = Path(scratch)
        (folder / "password").write_text(PASSWORD)
        if account:
            for path in (folder, folder / "password"):
                shutil.chown(path, account["user"])
        create = [programs / "initdb", "-D", folder / "data", "-U", USER, "-A", "scram-sha-256"]
        create += ["--pwfile", folder / "password", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **account)
        port = _free_port()
        start = [programs / "postgres", "-D", folder / "data", "-h", "127.0.0.1", "-p", str(port)]
        start += ["-k", folder, "-F"]
        url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/postgres"
        with subprocess.Popen(start, stderr=subprocess.DEVNULL, **account) as server:
            try:
                _wait_for(url, server)
                yield url
            finally:
                server.send_signal(SIGINT)


def _programs():
    on_path = shutil.which("initdb")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not on_path and not installed:
        pytest.skip("PostgreSQL is not installed")
    return Path(on_path or installed[-1]).resolve().parent


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait_for(url, server):
    deadline = time.monotonic() + 60
    while True:
        try:
            psycopg.connect(url).close()
            return
        except psycopg.OperationalError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
