"""What a worker does for a recipe: fit a group on a fold and predict the rows left out."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import joblib
import numpy as np

from foldwise.rows import Rows
from foldwise.search.engine import Group
from foldwise.search.fitted import (
    Chain,
    fit_estimators,
    fit_step,
    inverses,
    predictions,
    restores,
    spread,
)
from foldwise.search.paths import Fits
from foldwise.search.prepared import Folds, Prepared, PreparedFolds
from foldwise.search.recording import recorded_warnings, summary

TRAINING_SAMPLE = 2_000


@dataclass
class FoldResult:
    """One candidate on one fold."""

    held_out: Any = None
    train: Any = None
    model: Chain | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0


class RecipeFolds(PreparedFolds):
    budget = 200 * 2**20

    def __init__(self, rows: Rows, folds: Folds) -> None:
        super().__init__()
        self.rows, self.folds = rows, folds

    @cached_property
    def digest(self) -> str:
        return joblib.hash((self.rows, self.folds))

    def scored(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The held-out rows, and a sample of training rows that shrinks when folds are many."""
        train, held_out = self.folds[fold]
        most = min(TRAINING_SAMPLE, max(20, 10 * TRAINING_SAMPLE // len(self.folds)))
        return held_out, train[spread(len(train), most)]

    def cut(self, fold: int) -> tuple[Rows, list[Any]]:
        # Both parts go through the steps as one table, which halves the cost of small folds.
        scored = Rows(self.rows.X).take(np.concatenate(self.scored(fold)))
        return self.rows.take(self.folds[fold][0]), [scored.X]

    def fit_step(self, step: Any, rows: Rows) -> tuple[Any, Rows]:
        return fit_step(step, rows)


@dataclass(frozen=True)
class Predict:
    n_classes: int
    keep_models: frozenset[int]

    def __call__(self, data: RecipeFolds, fold: int, group: Group) -> list[FoldResult]:
        start = time.perf_counter()
        with recorded_warnings() as raised:
            try:
                by_member = dict(self._results(data, fold, group))
            except Exception as error:  # a step may raise anything; other groups go on
                by_member = {
                    i: FoldResult(error=summary(error)) for i in range(len(group.positions))
                }
        results = [by_member[member] for member in range(len(group.positions))]
        for result in results:
            result.warnings += raised
            result.seconds = (time.perf_counter() - start) / len(results)
        return results

    def _results(
        self, data: RecipeFolds, fold: int, group: Group
    ) -> Iterator[tuple[int, FoldResult]]:
        prepared = group.prepare(data, fold)
        prepared.view(0)
        for members, fits, _ in fit_estimators(group.estimators, prepared.train, self.n_classes):
            keep = [group.positions[member] in self.keep_models for member in members]
            try:
                if isinstance(fits, Exception):
                    raise fits
                results = list(self._predicted(data, fold, prepared, fits, keep))
            except Exception as error:  # so may an estimator; other candidates go on
                results = [FoldResult(error=summary(error)) for _ in members]
            yield from zip(members, results, strict=True)

    def _predicted(
        self, data: RecipeFolds, fold: int, prepared: Prepared, fits: Fits, keep: list[bool]
    ) -> Iterator[FoldResult]:
        held_out, sample = data.scored(fold)
        scored = np.r_[held_out, sample]
        offset = None if data.rows.offset is None else data.rows.offset[scored]
        back = inverses(fits, prepared.steps, prepared.train)
        predicted = predictions(fits, prepared.view(0), offset, self.n_classes, back)
        if restores(prepared.steps):
            X = data.rows.take(scored).X
            predicted = [prepared.steps[0].restore(X, values) for values in predicted]
        for i, values in enumerate(predicted):
            if not np.isfinite(values).all():
                yield FoldResult(error="Some predictions are not finite.")
                continue
            yield FoldResult(
                held_out=values[: len(held_out)],
                train=(sample, values[len(held_out) :]),
                model=Chain(prepared.steps, fits.model(i), self.n_classes, back[i])
                if keep[i]
                else None,
                warnings=[summary(warning) for warning in fits.warnings(i)],
            )
