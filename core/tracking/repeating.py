"""Repeating a stored run."""

import math
from dataclasses import dataclass

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.tracking.loading import load_model
from foldwise.tracking.locating import find_run
from foldwise.tracking.result import TrainResult
from foldwise.tracking.store import open_store


@dataclass(frozen=True)
class Sameness:
    same_data: bool
    same_result: bool

    def __str__(self) -> str:
        data, result = ("the same" if same else "different" for same in vars(self).values())
        return f"The data is {data}, and the result is {result}."


def stored_recipe(run_id: str) -> Recipe:
    find_run(open_store(), run_id)
    recipe = load_model(run_id).recipe
    if not next(iter(recipe.sources.values())).location:
        raise FoldwiseError(
            f"Run {run_id} was trained on a DataFrame, which is not stored. "
            "Call foldwise.train with it again."
        )
    return recipe


def compare(run_id: str, repeat: TrainResult) -> Sameness:
    client = open_store()
    first, second = (client.get_run(each).data for each in (run_id, repeat.run_id))
    scores = [name for name in first.metrics if name.startswith(("cv_", "test_"))]
    return Sameness(
        all(first.params[name] == second.params[name] for name in ("data_digest", "test_digest")),
        first.params["model"] == second.params["model"]
        and all(_close(first.metrics[name], second.metrics.get(name, math.nan)) for name in scores),
    )


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))
