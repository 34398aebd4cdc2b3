"""foldwise train"""

import os
import shlex
from typing import TYPE_CHECKING, Literal

from foldwise.cli.options import Overrides, with_settings
from foldwise.cli.output import print_json, print_table

if TYPE_CHECKING:
    from foldwise.tracking.result import TrainResult

_LEADERS_SHOWN = 8


def train(
    data: str,
    /,
    *,
    target: str | None = None,
    kind: Literal["regression", "binary", "multiclass", "count", "ordinal"] | None = None,
    models: str | None = None,
    metric: str | None = None,
    effort: Literal["quick", "standard", "thorough"] | None = None,
    overrides: Overrides = (),
    dask: str | None = None,
    json: bool = False,
) -> None:
    """Search for the best model, judge it, and keep it.

    Parameters
    ----------
    data
        A table (file, folder, glob or URL) or a recipe (.yaml).
    target
        The column to predict.
    kind
        The target's kind. Inferred when left out.
    models
        The families that compete, such as ridge,boosting.
    metric
        What the search optimises, such as mae or f1.
    effort
        How much work the default models do.
    overrides
        Any recipe setting, such as split.folds=10. May be repeated.
    dask
        The address of a Dask scheduler to search on.
    json
        Print the result as one JSON object.
    """
    from foldwise import api

    settings = with_settings(overrides, {"effort": effort, "compute.dask": dask})
    result = api.train(data, target, kind=kind, models=models, metric=metric, overrides=settings)
    if json:
        print_json(result.summary())
    else:
        print_result(result)


def print_result(result: "TrainResult") -> None:
    rows = result.rows
    print(f"\n{rows['read']:,} rows: {rows['train']:,} to train, {rows['test']:,} to test", end="")
    print(f", {rows['rejected']:,} set aside." if rows["rejected"] else ".")
    print(f"\nCross-validated {result.metric} ({result.kind}):")
    board = result.leaderboard
    shown = board[(board.index < _LEADERS_SHOWN) | (board["model"] == "baseline")]
    print_table(["model", result.metric, "se", "settings"], shown.to_numpy())
    if result.test:
        print(f"\nTest rows, {result.best['model']}:")
        columns = {"model": result.test, "baseline": result.baseline}
        columns |= {"last value": result.last_value} if result.last_value else {}
        scores = [[name, *(c.get(name, "") for c in columns.values())] for name in result.test]
        print_table(["metric", *columns], scores)
    for notice in result.notices:
        print(f"\nWarning: {notice}")
    model = result.name if result.promotion.champion else result.run_id
    print(f"\n{result.promotion}\n")
    print(f"Run:    {result.run_id}")
    print(f"Report: {os.path.relpath(result.report)}")
    print(f"Next:   foldwise predict {shlex.quote(model)} NEW_DATA --out predictions.csv")
    print("        foldwise up    # to see the run in Prefect and MLflow")
