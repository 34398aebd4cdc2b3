"""`foldwise.train` and `foldwise.load`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.services.session import session

if TYPE_CHECKING:
    import pandas as pd

    from foldwise.predictor import Predictor
    from foldwise.tracking.result import TrainResult


def train(
    data_or_recipe: "pd.DataFrame | str | Path | Mapping[str, Any] | Recipe",
    target: str | None = None,
    *,
    kind: str | None = None,
    models: str | Iterable[str] | Mapping[str, Any] | None = None,
    metric: str | None = None,
    overrides: Iterable[str] | Mapping[str, Any] = (),
) -> "TrainResult":
    """Train, judge and register a model, as `foldwise train` does.

    Parameters
    ----------
    data_or_recipe
        A DataFrame, a table's path, a recipe file, or a recipe as a dict.
    target
        The column to predict.
    kind
        regression, binary, multiclass, count or ordinal. Inferred when left out.
    models
        The families that compete: their names, or a dict of their grids.
    metric
        What the search optimises.
    overrides
        Recipe settings by dotted key, such as `{"split.folds": 10}`.
    """
    is_named = isinstance(data_or_recipe, str | Path | Mapping | Recipe)
    recipe = load_recipe(
        data_or_recipe if is_named else None,
        target=target,
        kind=kind,
        models=models,
        metric=metric,
        overrides=overrides,
    )
    with session("foldwise.flows.train"):
        from foldwise.flows.train import train_now

        return train_now(recipe, None if is_named else _as_frame(data_or_recipe))


def load(model: str | Path) -> "Predictor":
    """A stored model, whose `predict` takes a DataFrame of raw rows.

    `model` is a run id, a recipe's name (its champion), an MLflow URI or a model's folder.
    Loading unpickles, so load only models that you trust.
    """
    from foldwise.tracking.loading import load_model

    return load_model(model).predictor


def _as_frame(data: Any) -> "pd.DataFrame":
    import pandas as pd

    if not isinstance(data, pd.DataFrame):
        raise FoldwiseError(
            f"Cannot train on {type(data).__name__}. Pass a pandas DataFrame, a path or a recipe."
        )
    return data
