"""Time and memory of draining a stream, and of reading its spool again. Needs redis-server."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry
from servers import free_port
from timing import print_header, print_row, run_process

FIELDS = [f"x{n}" for n in range(10)]
AT_ONCE = 10_000
READ = """
import sys, time
from foldwise.sources.streams import read_stream
start = time.process_time()
frame, _ = read_stream(*sys.argv[1:])
print(len(frame), time.process_time() - start, frame.memory_usage(deep=True).sum() / 2**20)
"""


def send(client: redis.Redis, stream: str, count: int) -> None:
    random = np.random.default_rng(0)
    for _ in range(count // AT_ONCE):
        pipeline = client.pipeline(transaction=False)
        for row in random.random((AT_ONCE, len(FIELDS))).round(4).tolist():
            pipeline.xadd(stream, dict(zip(FIELDS, row, strict=True)))
        pipeline.execute()


def measure(port: int, count: int, folder: Path) -> None:
    stream = f"of-{count}"
    send(redis.Redis("127.0.0.1", port, retry=Retry(ConstantBackoff(0.05), 200)), stream, count)
    command = [sys.executable, "-c", READ, f"redis://127.0.0.1:{port}", stream]
    for run in ("all new", "none new"):
        done = run_process(command, folder)
        rows, seconds, table_mb = map(float, done.output.split())
        print_row([f"{rows:,.0f}", run, f"{seconds:.1f}", f"{done.peak_mb:.0f}", f"{table_mb:.0f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    counts = (10_000, 100_000) if parser.parse_args().quick else (100_000, 1_000_000)
    print_header("Messages of 10 fields", "Run", "CPU, s", "Peak, MB", "Table, MB")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            for count in counts:
                measure(port, count, Path(folder))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
