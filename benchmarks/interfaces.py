"""Each feature through each interface: the command, Python, a triggered run and a served model.

python benchmarks/interfaces.py [--quick] [--only NAME]

Each time stands beside the same work with no interface around it:
- "Stages" is the sum of the training's stages, to compare with the command, Python and a trigger.
  Python's calls are timed after a first, which pays for the start and is printed last.
- "Script" is a process that reads the rows with pandas, loads the model from its folder and writes
  the answers, to compare with `foldwise predict` of a run id.
- "In process" is one row through the loaded model, to compare with the server.

The scores' baseline is the constant prediction, or the last value for a forecast. "Agree" says that
the trainings gave one test score, and that every way of scoring gave the same answers. Large inputs
go through the commands only, since the other interfaces add a fixed time. The stream case needs
redis-server on the PATH.
"""

import argparse
import contextlib
import io
import json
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
import redis
from scale import mixed_columns
from servers import FOLDWISE, median_ms, redis_server, served, up
from timing import best_seconds, print_header, print_row, run_process

import foldwise
from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest_all
from foldwise.tracking.runs import last_training
from foldwise.tracking.store import open_store

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SMALL, LARGE = 2_000, 20_000
ROWS_SERVED = 200
QUICK = "effort=quick"
SCRIPT = (
    "import sys, foldwise, pandas; rows = pandas.read_parquet('new.parquet');"
    "answers = foldwise.load(sys.argv[1]).predict(rows);"
    "rows.add_prefix('input_').join(answers).to_parquet('script.parquet')"
)


def table_recipes(rows: int, redis_url: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Writes their data into a folder named after the size."""
    (folder := Path(str(rows))).mkdir()
    table = mixed_columns(rows, 14, seed=7)
    grades = pd.qcut(table["y"], 4, labels=list("abcd")).astype(str)
    counts = np.random.default_rng(7).poisson(np.exp(table["y"] / 3))
    for name, y in {"plain": table["y"], "grades": grades, "counts": counts}.items():
        table.assign(y=y).to_csv(folder / f"{name}.csv", index=False, sep=";", decimal=",")
    table.assign(y=table["y"] > 1).to_excel(folder / "binary.xlsx", index=False)
    with contextlib.closing(sqlite3.connect(folder / "shop.db")) as database:
        table.groupby("c5")["c0"].first().rename("zone").to_sql("zones", database)
    zones = {"url": "sqlite:///shop.db", "table": "zones"}
    prepare = {"impute": {"method": ["knn", "mice"]}, "encode": {"method": ["target", "hashing"]}}
    yield "regression", {"sources": "plain.csv"}
    yield "binary-excel", {"sources": "binary.xlsx"}
    yield "multiclass", {"sources": "grades.csv"}
    yield "ordinal", {"sources": "grades.csv", "target": {"column": "y", "order": list("abcd")}}
    yield "count", {"sources": "counts.csv", "target": {"column": "y", "kind": "count"}}
    yield "preparation", {"sources": "plain.csv", "prepare": prepare, "models": "ridge"}
    joins = [{"source": "zones", "keys": "c5"}]
    yield "sql-join", {"sources": {"main": "plain.csv", "zones": zones}, "joins": joins}
    if redis_url:
        with redis.Redis.from_url(redis_url).pipeline() as messages:
            for record in table.astype(str).fillna("").to_dict("records"):
                messages.xadd(f"rows{rows}", record)
            messages.execute()
        yield "stream", {"sources": {"events": {"url": redis_url, "stream": f"rows{rows}"}}}


def table_cases(rows: int, only: str, redis_url: str | None) -> Iterator[tuple[str, Path]]:
    for name, settings in table_recipes(rows, redis_url):
        if only in name:
            recipe = Path(str(rows), f"{name}-{rows}.yaml")
            recipe.write_text(json.dumps({"target": "y", **settings}))
            yield name, recipe


def example_cases(only: str) -> Iterator[tuple[str, Path]]:
    for name in ("audio", "image", "text", "timeseries", "video"):
        if only in name:
            shutil.copytree(EXAMPLES / name, name)
            run_process([sys.executable, "make_data.py"], Path(name))
            yield name, Path(name, "recipe.yaml")


def triggered(api: httpx.Client, recipe: Path) -> float:
    deployment = api.get("/deployments/name/train/any-table").json()["id"]
    parameters = {"data": str(recipe), "overrides": [QUICK]}
    start = time.perf_counter()
    run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters})
    while (state := api.get(f"/flow_runs/{run.json()['id']}").json()["state"])[
        "type"
    ] != "COMPLETED":
        if state["type"] in ("FAILED", "CRASHED"):
            raise RuntimeError(state["message"])
        time.sleep(0.1)
    return time.perf_counter() - start


def in_python(recipe: Path) -> tuple[float, Any]:
    start = time.perf_counter()
    with contextlib.redirect_stderr(io.StringIO()):
        result = foldwise.train(recipe, overrides=[QUICK])
    return time.perf_counter() - start, result


def predicted_alike(answers: pd.DataFrame) -> bool:
    """Whether these are the answers of `foldwise predict` for the last rows."""
    numbers = answers.filter(regex="^(prediction|probability_)").select_dtypes("float")
    batch = pd.read_parquet("out.parquet").tail(len(answers))
    return np.allclose(numbers, batch[numbers.columns], equal_nan=True)


def measure(name: str, recipe_file: Path, api: httpx.Client | None) -> None:
    """Without `api`, through the commands only."""
    command = run_process([FOLDWISE, "train", recipe_file, "--set", QUICK, "--json"], Path())
    run = json.loads(command.output)
    metric, recipe = run["metric"], load_recipe(recipe_file)
    rows = combine(ingest_all(recipe), recipe).frame
    rows = rows.tail(ROWS_SERVED) if api else rows
    rows.to_parquet("new.parquet", index=False)
    predict = [FOLDWISE, "predict", run["run_id"], "new.parquet", "--out", "out.parquet"]
    script = [sys.executable, "-c", SCRIPT, run["model_uri"]]
    scoring = [run_process(each, Path()).seconds for each in (script, predict)]
    agree = predicted_alike(pd.read_parquet("script.parquet"))
    training, serving = [sum(run["seconds"].values()), command.seconds], []
    if api:
        seconds, result = in_python(recipe_file)
        training += [seconds, triggered(api, recipe_file)]
        last = last_training(open_store(), result.name).data.metrics[f"test_{metric}"]
        serving, answers = served_ms(run["model_uri"], rows)
        agree &= np.allclose([result.test[metric], last], run["test"][metric])
        agree &= predicted_alike(answers)
    baseline = (run["last_value"] or run["baseline"])[metric]
    scores = f"{metric} {run['test'][metric]:.3g} / {baseline:.3g}"
    times = [*cells(training, 4, 1), *cells(scoring, 2, 1), *cells(serving, 3, 0)]
    print_row([name, f"{run['rows']['read']:,}", *times, scores, "yes" if agree else "NO"])


def served_ms(model: str, rows: pd.DataFrame) -> tuple[list[float], pd.DataFrame]:
    """One row in process, one served and all served; and the server's answers."""
    records = json.loads(rows.to_json(orient="records", date_format="iso", double_precision=15))
    loaded = foldwise.load(model)
    direct = 1000 * best_seconds(lambda: loaded.predict(rows.tail(1)), repeats=10)
    with served(Path(), model) as client:
        answers = pd.DataFrame(client.post("/invocations", json=records).json()["predictions"])
        one, many = median_ms(client, 20, json=records[-1:]), median_ms(client, 3, json=records)
    return [direct, one, many], answers


def cells(times: list[float], count: int, decimals: int) -> list[str]:
    return [f"{each:.{decimals}f}" for each in times] + [""] * (count - len(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    only = options.only or ("regression" if options.quick else "")
    training = ["Stages, s", "Command, s", "Python, s", "Triggered, s"]
    scoring = ["Script, s", "predict, s"]
    serving = ["In process, ms", "Served row, ms", f"Served {ROWS_SERVED}, ms"]
    print_header("Feature", "Rows", *training, *scoring, *serving, "Test / baseline", "Agree")
    with (
        tempfile.TemporaryDirectory() as name,
        contextlib.chdir(name),
        redis_server() as redis_url,
        up(Path()) as (_, api),
    ):
        small = [*table_cases(SMALL, only, redis_url), *example_cases(only)]
        first_call, _ = in_python(small[0][1])
        for feature, recipe in small:
            measure(feature, recipe, api)
        for feature, recipe in [] if options.quick else table_cases(LARGE, only, redis_url):
            measure(feature, recipe, None)
    print(f"\nPython's first call ({small[0][0]}) took {first_call:.1f} s.")


if __name__ == "__main__":
    main()
