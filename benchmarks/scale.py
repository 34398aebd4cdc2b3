"""Time and memory of `foldwise train`, stage by stage, as tables grow.

python benchmarks/scale.py [--huge]     (--huge adds ten million rows, and needs about 20 GB)
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from timing import print_header, print_row, run_process

FOLDWISE = Path(sys.executable).with_name("foldwise")
STAGES = {
    "Read": ("ingest", "combine", "validate"),
    "Plan": ("split", "handle_missing", "handle_outliers", "normalize", "encode"),
    "Search": ("search",),
    "Explain": ("evaluate", "explain"),
    "Log": ("log", "promote"),
}
CHUNK_ROWS = 250_000


def mixed_columns(rows: int, columns: int, seed: int) -> pd.DataFrame:
    """Numbers (a third with gaps), seven categories of 3 to 500 levels, a date and a target."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(columns - 8, rows)).round(3)
    codes = [random.integers(0, size, rows) for size in (3, 4, 6, 10, 20, 50, 500)]
    y = numbers[0] + np.sin(2 * numbers[1]) + numbers[2] * numbers[3] + np.cos(codes[5])
    numbers[::3][random.random(numbers[::3].shape) < 0.05] = np.nan
    levels = np.array([f"level {code}" for code in range(500)], dtype=object)
    return pd.DataFrame(
        {f"x{i}": values for i, values in enumerate(numbers)}
        | {f"c{i}": levels[values] for i, values in enumerate(codes)}
        | {"day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows).astype("m8[D]")}
        | {"y": y + random.normal(size=rows)}
    )


def write_table(path: Path, rows: int, columns: int) -> None:
    schema = pa.Schema.from_pandas(mixed_columns(10, columns, 0))
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, CHUNK_ROWS):
            chunk = mixed_columns(min(CHUNK_ROWS, rows - start), columns, seed=start)
            writer.write_table(pa.Table.from_pandas(chunk, schema))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", action="store_true")
    cases = [(rows, 30, "") for rows in (10_000, 100_000, 1_000_000)] + [(2_000, 5_000, "")]
    if parser.parse_args().huge:
        cases.append((10_000_000, 30, "ridge,boosting"))
    print_header("Table", "Models", *STAGES, "Whole, s", "Peak, GB", "Test RMSE")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows, columns, models in cases:
            write_table(folder / "table.parquet", rows, columns)
            command = [FOLDWISE, "train", "table.parquet", "--target", "y", "--json"]
            command += [f"--set=name=t{rows}", *(["--models", models] if models else [])]
            done = run_process(command, folder)
            run = json.loads(done.output)
            stages = [sum(run["seconds"].get(s, 0) for s in group) for group in STAGES.values()]
            figures = [f"{each:.1f}" for each in (*stages, done.seconds, done.peak_mb / 1024)]
            size = f"{rows:,} x {columns:,}"
            print_row([size, models or "default", *figures, f"{run['test']['rmse']:.3f}"])


if __name__ == "__main__":
    main()
