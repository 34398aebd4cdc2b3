"""A batch's rows with their predictions beside them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.predictor import Predictor
from foldwise.scoring.batches import Batch
from foldwise.target import Target


class Predictions:
    """The output's chunks, counted as they pass."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.rows = 0
        self.problems = 0
        self.unseen_levels: Counter[str] = Counter()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for chunk, (answers, unseen) in self._batch.map(_answer):
            self.unseen_levels.update(unseen)
            self.rows += len(answers)
            self.problems += int(answers["problem"].notna().sum())
            given = _without_clashes(chunk.frame, answers.columns)
            yield pd.concat([given, answers.set_axis(given.index)], axis=1)


def _answer(predictor: Predictor, raw: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    frame, problem, _ = predictor.intake.read(raw, [])
    return predictor.answers(frame, problem), predictor.unseen_levels(frame)


def prediction_in(answers: pd.DataFrame, target: Target) -> np.ndarray:
    """Means, or the probabilities of the target's classes: zero for one that the model lacks."""
    if not target.n_classes:
        return answers["prediction"].to_numpy(float)
    names = [f"probability_{name}" for name in target.classes]
    return answers.reindex(columns=names, fill_value=0.0).to_numpy(float)


def _without_clashes(given: pd.DataFrame, taken: pd.Index) -> pd.DataFrame:
    """An input column named like an answer is kept, as `input_<name>`."""
    for name in given.columns.intersection(taken):
        free = f"input_{name}"
        while free in given:
            free = f"input_{free}"
        given = given.rename(columns={name: free})
    return given
