"""Reading, typing and validating a CSV file, beside pandas.read_csv with the right options."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import best_seconds, print_header, print_row, run_process

from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest_all, validate, write_csv

CITIES = ["Málaga", "A Coruña", "León", "Logroño", "Cádiz", "Bilbao", "Lugo", "Ávila"]
READ_IN_CHUNKS = """
import sys
from foldwise.schemas.sources import SourceSpec
from foldwise.sources import iter_chunks
for chunk in iter_chunks("data", SourceSpec(path=sys.argv[1]), None, 100_000): pass
"""
READ_WHOLE = """
import sys
from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest_all, validate
recipe = load_recipe(sys.argv[1], target="y")
validate(combine(ingest_all(recipe), recipe), recipe)
"""
# The system's own figure for a child includes the memory of the parent that started it.
PRINT_PEAK = """
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)
"""


def mixed_table(rows: int) -> pd.DataFrame:
    """Twenty columns: amounts with gaps, counts, categories, a code, a date and a boolean."""
    random = np.random.default_rng(0)
    amounts = {f"amount_{at}": random.lognormal(7, 1.5, rows).round(2) for at in range(8)}
    for values in list(amounts.values())[:4]:
        values[random.random(rows) < 0.05] = np.nan
    return pd.DataFrame(
        {
            **amounts,
            **{f"count_{at}": random.poisson(20 * at + 3, rows) for at in range(4)},
            **{f"city_{at}": random.choice(CITIES, rows) for at in range(4)},
            "postcode": random.choice([f"{code:05}" for code in range(1000, 50_000, 97)], rows),
            "day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows),
            "member": random.choice(["yes", "no"], rows),
            "y": random.normal(size=rows).round(4),
        }
    )


def wide_mixed_table(rows: int, copies: int) -> pd.DataFrame:
    """Those twenty columns side by side, each time with other rows."""
    table = mixed_table(rows * copies)
    parts = (table[at::copies].reset_index(drop=True) for at in range(copies))
    return pd.concat([x.add_suffix(f"_{at}" if at else "") for at, x in enumerate(parts)], axis=1)


def type_hints(table: pd.DataFrame) -> dict[str, Any]:
    codes, days = (list(table.filter(like=name)) for name in ("postcode", "day"))
    return {"dtype": dict.fromkeys(codes, "str"), "parse_dates": days}


def save_plain(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    write_csv(table, path)
    hints = type_hints(table)
    return {**hints, "date_format": "%Y-%m-%d"} if hints["parse_dates"] else {}


def save_spanish(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    swap = str.maketrans(".,", ",.")
    amounts = table.filter(like="amount").map(lambda x: f"{x:,.2f}".translate(swap), "ignore")
    options = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "encoding": "cp1252"}
    pd.DataFrame({**table, **amounts}).to_csv(path, index=False, na_rep="..", **options)
    return {**options, **type_hints(table), "thousands": ".", "na_values": [".."]}


def read_with_foldwise(path: Path) -> pd.DataFrame:
    recipe = load_recipe(path, target="y")
    return validate(combine(ingest_all(recipe), recipe), recipe).frame


def compare(name: str, path: Path, options: dict[str, Any]) -> None:
    theirs, ours = pd.read_csv(path, **options), read_with_foldwise(path)
    numbers = theirs.select_dtypes("number").columns
    np.testing.assert_allclose(ours[numbers], theirs[numbers], rtol=1e-12)
    shape = f"{len(ours):,} × {ours.shape[1]:,}"
    del theirs, ours
    peer = best_seconds(lambda: pd.read_csv(path, **options), enough=10)
    own = best_seconds(lambda: read_with_foldwise(path), enough=10)
    whole, chunked = (
        float(run_process([sys.executable, "-c", script + PRINT_PEAK, path], path.parent).output)
        for script in (READ_WHOLE, READ_IN_CHUNKS)
    )
    seconds = [f"{own:.2f}", f"{peer:.2f}", f"{own / peer:.2f}"]
    print_row([name, shape, *seconds, f"{whole:,.0f}", f"{chunked:,.0f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the size")
    scale = 10 if parser.parse_args().quick else 1
    long = mixed_table(1_000_000 // scale)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 5000 // scale)).round(4))
    wide_mixed = wide_mixed_table(2000, 100 // scale)
    cases = [
        ("plain", long, save_plain),
        ("Spanish: `;`, `1.234,56`, `..`, day first, Windows-1252", long, save_spanish),
        ("wide", wide.add_prefix("x").rename(columns={"x0": "y"}), save_plain),
        ("wide, mixed types", wide_mixed, save_plain),
        ("wide, mixed types, Spanish", wide_mixed, save_spanish),
    ]
    print_header("File", "Size", "foldwise s", "pandas s", "Ratio", "Peak MB", "In chunks, MB")
    with tempfile.TemporaryDirectory() as folder:
        for name, table, save in cases:
            path = Path(folder) / "table.csv"
            compare(name, path, save(table, path))


if __name__ == "__main__":
    main()
