"""Starting `foldwise up`, `foldwise serve` and Redis for a benchmark, and timing requests."""

import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

FOLDWISE = Path(sys.executable).with_name("foldwise")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(folder: Path, ready: str, *arguments: object) -> Iterator[subprocess.Popen]:
    """The command, from the moment it has printed `ready`."""
    with tempfile.NamedTemporaryFile("w+") as log:
        command = [FOLDWISE, *map(str, arguments)]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
            try:
                while ready not in (printed := Path(log.name).read_text()):
                    if process.poll() is not None:
                        raise RuntimeError(printed)
                    time.sleep(0.05)
                yield process
            finally:
                process.terminate()


@contextmanager
def up(folder: Path) -> Iterator[tuple[subprocess.Popen, httpx.Client]]:
    """The process, and a client of its Prefect API."""
    port = free_port()
    arguments = ("up", "--prefect-port", port, "--mlflow-port", free_port())
    with (
        running(folder, "Ctrl-C", *arguments) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60) as api,
    ):
        yield process, api


@contextmanager
def served(folder: Path, model: str) -> Iterator[httpx.Client]:
    port = free_port()
    with (
        running(folder, "Serving", "serve", model, "--port", port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300) as client,
    ):
        yield client


@contextmanager
def redis_server() -> Iterator[str | None]:
    """Its URL, or None where Redis is not installed."""
    if not (program := shutil.which("redis-server")):
        yield None
        return
    port = free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any("Ready to accept" in line for line in process.stdout):
                raise RuntimeError("redis-server did not start")
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.terminate()
            process.communicate()


def median_ms(client: httpx.Client, repeats: int, **request: Any) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        client.post("/invocations", **request).raise_for_status()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
