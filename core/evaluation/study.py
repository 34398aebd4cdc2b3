"""What the search hands to evaluation, explanation and the report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.evaluation.decision import Decision
from foldwise.evaluation.metrics import Metric
from foldwise.intake import Intake
from foldwise.models.blend import Blend
from foldwise.rows import Rows
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.search.engine import Candidate
from foldwise.search.prepared import Folds
from foldwise.sources import Dataset
from foldwise.steps import Preparation
from foldwise.target import Target


@dataclass(frozen=True)
class Split:
    """The validated table, divided. `X` of each side is a typed frame of the features."""

    recipe: Recipe
    dataset: Dataset
    target: Target
    metric: Metric
    train: Rows
    test: Rows  # may be empty
    train_frame: pd.DataFrame  # every typed column (groups, slices), aligned with `train`
    test_frame: pd.DataFrame
    train_keys: np.ndarray  # identify rows across runs
    test_keys: np.ndarray
    folds: Folds  # positions in `train`
    intake: Intake  # reads new rows as these were read
    notices: list[Notice] = field(default_factory=list)

    @property
    def history(self) -> Any:
        """How lagged columns are rebuilt, for a forecast."""
        return self.intake.history

    def boolean_words(self, name: str) -> dict[float, str]:
        """How the user's table spells the 0 and the 1 of a boolean column."""
        raw, values = self.dataset.raw, self.train_frame[name].to_numpy()
        words = {0.0: "0", 1.0: "1"}
        for value in words if name in raw else ():
            if (is_value := values == value).any():
                cell = raw[name].iloc[self.train_frame.index[is_value.argmax()]]
                words[value] = str(cell).strip().removesuffix(".0")
        return words


@dataclass(frozen=True)
class Entry:
    """One row of the leaderboard."""

    model: str
    params: dict[str, Any]
    mean: float  # the pooled held-out metric; NaN if the candidate failed
    se: float
    fold_scores: list[float]
    train_score: float
    candidate: Candidate | None  # unfitted; None for the ensemble
    error: str | None = None


@dataclass(frozen=True)
class Selection:
    """The search's findings."""

    entries: list[Entry]
    best: Entry
    leaders: list[Entry]  # each family's best, in rank order, the baseline among them
    members: list[tuple[Entry, float]]  # what the model is made of, with weights that sum to 1
    complexity: dict[str, dict[str, int]]  # family -> parameter -> +1 if larger is more flexible
    scored: np.ndarray  # positions in `train` that were held out, once for each time
    out_of_fold: np.ndarray  # the winner's predictions for them
    notices: list[Notice]


@dataclass(frozen=True)
class Study:
    """A finished search."""

    split: Split
    preparation: Preparation
    selection: Selection
    model: Blend  # `predict(X, offset)`; `chains` holds its fitted pipelines, heaviest first
    baseline: Blend
    decision: Decision
    predictor: Any  # the stored model, which lives in a higher layer
    refit: Callable[[Rows], Blend]  # fits the winner's settings afresh on other rows
