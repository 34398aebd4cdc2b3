"""`up`, `serve`, and streaming `predict` and `monitor`, beside their targets and a plain read.

python benchmarks/operations.py [--quick]
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil
from scale import mixed_columns, write_table
from servers import FOLDWISE, median_ms, served, up
from timing import print_header, print_row, run_process

COLUMNS = 12
IN_ONE_PIECE = (
    "import foldwise, pandas; rows = pandas.read_parquet('new.parquet');"
    "rows.join(foldwise.load('y').predict(rows)).to_parquet('whole.parquet')"
)


def services(folder: Path) -> None:
    print_header("Service", "Measured", "Target")
    for label in ("first", "later"):
        start = time.perf_counter()
        with up(folder) as (process, _):
            print_row(
                [f"`up` ready, {label} start", f"{time.perf_counter() - start:.1f} s", "15 s"]
            )
            time.sleep(3)
            parent = psutil.Process(process.pid)
            memory = sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)])
    print_row(["`up` idle, resident memory", f"{memory / 2**30:.2f} GB", "1.2 GB"])
    row = mixed_columns(1, COLUMNS, seed=1).astype({"day": str})
    requests = {
        "JSON": {"json": json.loads(row.to_json(orient="records"))},
        "CSV": {"content": row.to_csv(index=False), "headers": {"content-type": "text/csv"}},
    }
    with served(folder, "y") as client:
        for name, request in requests.items():
            took = median_ms(client, 200, **request)
            print_row([f"`serve`, one {name} row, linear model", f"{took:.1f} ms", "20 ms"])


def streaming(folder: Path, sizes: list[int]) -> None:
    print_header("Rows", "Job", "Seconds", "Peak, GB")
    for rows in sizes:
        write_table(folder / "new.parquet", rows, COLUMNS)
        jobs = {
            "`predict`": [FOLDWISE, "predict", "y", "new.parquet", "--out", "out.parquet"],
            "`monitor`": [FOLDWISE, "monitor", "y", "new.parquet"],
            "the same model, in one piece": [sys.executable, "-c", IN_ONE_PIECE],
        }
        for name, command in jobs.items():
            done = run_process(command, folder)
            print_row([f"{rows:,}", name, f"{done.seconds:.1f}", f"{done.peak_mb / 1024:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mixed_columns(5_000, COLUMNS, seed=10**9).to_parquet(folder / "table.parquet")
        run_process([FOLDWISE, "train", "table.parquet", "--target=y", "--models=ridge"], folder)
        services(folder)
        print()
        streaming(folder, [200_000] if quick else [1_000_000, 10_000_000])


if __name__ == "__main__":
    main()
