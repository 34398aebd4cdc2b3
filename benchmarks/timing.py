"""What the benchmarks share: a stopwatch, whole-process measurement and a Markdown table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    output: str


def best_seconds(work: Callable[[], object], repeats: int = 3, enough: float = 3.0) -> float:
    """The quickest of a few runs; slow work is not repeated once `enough` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < enough:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(command: Sequence[str | Path], folder: Path) -> Finished:
    """Run a command to its end. The peak is its largest process's, and at least the caller's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-3000:]}")
        return Finished(seconds, usage.ru_maxrss / 1024, output.read())


def print_header(*names: str) -> None:
    print_row(names)
    print_row("---" for _ in names)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
