"""How defaults adapt to the size of the table."""

import numpy as np
import pandas as pd
import psutil

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.search.prepared import Folds
from foldwise.search.splits import make_folds
from foldwise.sources import Dataset
from foldwise.target import Target

ROWS_FOR_THREE_FOLDS = 100_000
MOST_SEARCHED_ROWS = {"quick": 50_000, "standard": 200_000, "thorough": 1_000_000}
_MOST_DUMMIES = 64
_WIDTH_OF_MEDIA = 800


def plan_folds(
    frame: pd.DataFrame, train: Rows, target: Target, recipe: Recipe, keys: np.ndarray
) -> tuple[Folds, Recipe, list[Notice]]:
    """The folds, the recipe as adapted, and what was adapted. Nothing the user wrote is."""
    spec, n = recipe.split, len(train)
    grids = (recipe.models or {}).values()
    if any(grids) or spec.model_fields_set & {"folds", "validation", "repeats"}:
        return make_folds(frame, train.y, target, spec, keys), recipe, []
    most = MOST_SEARCHED_ROWS[recipe.effort]
    if n > min(ROWS_FOR_THREE_FOLDS, most):
        spec = spec.model_copy(update={"folds": 3})
    if n <= most:
        folds = make_folds(frame, train.y, target, spec, keys)
        return folds, recipe.model_copy(update={"split": spec}), []
    # Training rows stand in time order, or else in the order of a hash, so the last are a sample.
    at = np.arange(n - most, n)
    within = make_folds(frame.iloc[-most:], train.y[at], target, spec, keys[at])
    notice = Notice(
        f"Candidates were compared on {most:,} of the {n:,} training rows, and the winner was "
        "fitted on all. Set split.folds to compare on every row.",
        f"Los candidatos se compararon en {most:,} de las {n:,} filas de entrenamiento, y el "
        "ganador se ajustó con todas. Fije split.folds para comparar con todas las filas.",
    )
    return [(at[a], at[b]) for a, b in within], recipe.model_copy(update={"split": spec}), [notice]


def prepared_width(dataset: Dataset) -> int:
    """About how many numbers a row becomes."""
    widths = {"date": 8, "number": 1, "boolean": 1}
    total = 0
    for name in dataset.features:
        if dataset.types[name] == "category":
            total += min(len(dataset.frame[name].cat.categories), _MOST_DUMMIES)
        else:
            total += widths.get(dataset.types[name], _WIDTH_OF_MEDIA)
    return total


def free_bytes() -> int:
    return psutil.virtual_memory().available


def check_memory(dataset: Dataset, target: Target, recipe: Recipe) -> None:
    """Refuse now a job that would be killed later."""
    rows = len(dataset.frame) * (1 - recipe.split.test)
    # The split's copy and a prepared one, dummies at a byte or so, and several sets of predictions.
    numbers = 3 * len(dataset.features) + prepared_width(dataset) / 4 + 6 * target.n_classes
    needed, free = 8 * rows * numbers, free_bytes()
    if needed > free:
        raise FoldwiseError(
            f"Training on {rows:,.0f} rows needs about {needed / 1e9:.1f} GB more memory, and "
            f"{free / 1e9:.1f} GB is free. List fewer `features`, use a sample of the rows, or "
            "run on a larger machine."
        )
