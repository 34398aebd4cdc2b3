"""Each feature through each interface: the command, Python, a triggered run and a served model.

python benchmarks/interfaces.py [--quick] [--only NAME]

The baseline is the constant prediction, or the last value for a forecast. "Agree" says that the
three trainings gave one test score, and that the server gave the answers of `foldwise predict`.
The stream case runs only when REDIS_URL is set.
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
from scale import mixed_columns
from servers import FOLDWISE, median_ms, served, up
from timing import print_header, print_row, run_process

import foldwise
from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest_all
from foldwise.tracking.runs import last_training
from foldwise.tracking.store import open_store

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROWS_SERVED = 200


def table_recipes(large: int) -> Iterator[tuple[str, dict[str, Any]]]:
    table = mixed_columns(2_000, 14, seed=7)
    grades = pd.qcut(table["y"], 4, labels=list("abcd")).astype(str)
    counts = np.random.default_rng(7).poisson(np.exp(table["y"] / 3))
    for name, y in {"plain": table["y"], "grades": grades, "counts": counts}.items():
        table.assign(y=y).to_csv(f"{name}.csv", index=False, sep=";", decimal=",")
    table.assign(y=table["y"] > 1).to_excel("binary.xlsx", index=False)
    mixed_columns(large, 14, seed=8).to_parquet("large.parquet")
    with contextlib.closing(sqlite3.connect("shop.db")) as database:
        table.groupby("c5")["c0"].first().rename("zone").to_sql("zones", database)
    zones = {"url": "sqlite:///shop.db", "table": "zones"}
    prepare = {"impute": {"method": ["knn", "mice"]}, "encode": {"method": ["target", "hashing"]}}
    yield "regression", {"sources": "plain.csv"}
    yield "large", {"sources": "large.parquet"}
    yield "binary-excel", {"sources": "binary.xlsx"}
    yield "multiclass", {"sources": "grades.csv"}
    yield "ordinal", {"sources": "grades.csv", "target": {"column": "y", "order": list("abcd")}}
    yield "count", {"sources": "counts.csv", "target": {"column": "y", "kind": "count"}}
    yield "preparation", {"sources": "plain.csv", "prepare": prepare, "models": "ridge"}
    joins = [{"source": "zones", "keys": "c5"}]
    yield "sql-join", {"sources": {"main": "plain.csv", "zones": zones}, "joins": joins}


def recipe_files(large: int, only: str) -> Iterator[tuple[str, Path]]:
    for name, settings in table_recipes(large):
        if only in name:
            Path(f"{name}.yaml").write_text(json.dumps({"target": "y", **settings}))
            yield name, Path(f"{name}.yaml")
    for maker in sorted(EXAMPLES.glob("*/make_data.py")):
        name = maker.parent.name
        if only in name and (name != "stream" or "REDIS_URL" in os.environ):
            shutil.copytree(maker.parent, name)
            run_process([sys.executable, "make_data.py"], Path(name))
            yield name, Path(name, "recipe.yaml")


def triggered(api: httpx.Client, recipe: Path) -> float:
    deployment = api.get("/deployments/name/train/any-table").json()["id"]
    parameters = {"data": str(recipe), "overrides": ["effort=quick"]}
    start = time.perf_counter()
    run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters})
    while (state := api.get(f"/flow_runs/{run.json()['id']}").json()["state"])[
        "type"
    ] != "COMPLETED":
        if state["type"] in ("FAILED", "CRASHED"):
            raise RuntimeError(state["message"])
        time.sleep(0.25)
    return time.perf_counter() - start


def serving(recipe_file: Path, run_id: str) -> tuple[list[str], bool]:
    """The times of `predict` and of two requests, and whether their answers are the same."""
    recipe = load_recipe(recipe_file)
    rows = combine(ingest_all(recipe), recipe).frame.tail(ROWS_SERVED)
    records = json.loads(rows.to_json(orient="records", date_format="iso"))
    Path("new.json").write_text(json.dumps(records))
    batch = run_process([FOLDWISE, "predict", run_id, "new.json", "--out", "out.parquet"], Path())
    with served(Path(), run_id) as client:
        answers = pd.DataFrame(client.post("/invocations", json=records).json()["predictions"])
        one, many = median_ms(client, 20, json=records[-1:]), median_ms(client, 3, json=records)
    numbers = answers.select_dtypes("float")
    same = np.allclose(numbers, pd.read_parquet("out.parquet")[numbers.columns], equal_nan=True)
    return [f"{batch.seconds:.1f}", f"{one:.0f}", f"{many:.0f}"], same


def measure(name: str, recipe: Path, api: httpx.Client) -> None:
    command = run_process([FOLDWISE, "train", recipe, "--effort=quick", "--json"], Path())
    start = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()):
        result = foldwise.train(recipe, overrides=["effort=quick"])
    seconds = [command.seconds, time.perf_counter() - start, triggered(api, recipe)]
    metric, last = result.metric, last_training(open_store(), result.name)
    others = [json.loads(command.output)["test"][metric], last.data.metrics[f"test_{metric}"]]
    scoring, same = serving(recipe, result.run_id)
    baseline = (result.last_value or result.baseline)[metric]
    agree = "yes" if same and np.allclose(others, result.test[metric]) else "NO"
    scores = f"{metric} {result.test[metric]:.3g} / {baseline:.3g}"
    times = [f"{each:.1f}" for each in seconds]
    print_row([name, f"{result.rows['read']:,}", *times, *scoring, scores, agree])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    only = options.only or ("regression" if options.quick else "")
    trainings = ["Command, s", "Python, s", "Triggered, s"]
    scorings = ["predict, s", "Served row, ms", f"Served {ROWS_SERVED}, ms"]
    print_header("Feature", "Rows", *trainings, *scorings, "Test / baseline", "Agree")
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name), up(Path()) as (_, api):
        for feature, recipe in recipe_files(2_000 if options.quick else 100_000, only):
            measure(feature, recipe, api)


if __name__ == "__main__":
    main()
