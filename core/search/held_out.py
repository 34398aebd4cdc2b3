"""What a worker does for a recipe: fit a group on a fold and predict the rows left out."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import joblib
import numpy as np

from foldwise.rows import Rows, spaced
from foldwise.search.engine import Group
from foldwise.search.fitted import (
    Chain,
    fit_estimators,
    fit_step,
    inverses,
    predictions,
    restores,
)
from foldwise.search.paths import Fits
from foldwise.search.prepared import Folds, Prepared, PreparedFolds
from foldwise.search.recording import recorded_warnings, summary

_LARGEST_PREDICTION = 1e60  # beyond this, the spread of squared errors overflows
TRAINING_SAMPLE = 500


@dataclass
class FoldResult:
    """One candidate on one fold."""

    held_out: Any = None
    train: Any = None
    # Made on arrival, so that the fit which a group shares travels only once.
    model: Callable[[], Chain] | None = None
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
        return held_out, train[spaced(len(train), most)]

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
        start, members = time.perf_counter(), range(len(group.positions))
        with recorded_warnings() as raised:
            try:
                results = dict(self._results(data, fold, group, raised))
            except Exception as error:  # a step may raise anything; other groups go on
                results = {member: FoldResult(error=summary(error)) for member in members}
        for result in results.values():
            result.seconds = (time.perf_counter() - start) / len(members)
        return [results[member] for member in members]

    def _results(
        self, data: RecipeFolds, fold: int, group: Group, raised: list[str]
    ) -> Iterator[tuple[int, FoldResult]]:
        prepared = group.prepare(data, fold)
        prepared.view(0)  # a step that cannot transform fails here, before any estimator is fitted
        from_steps = len(raised)
        for members, fits, _ in fit_estimators(group.estimators, prepared.train, self.n_classes):
            keep = [group.positions[member] in self.keep_models for member in members]
            try:
                if isinstance(fits, Exception):
                    raise fits
                results = list(self._predicted(data, fold, prepared, fits, keep))
            except Exception as error:  # so may an estimator; other candidates go on
                results = [FoldResult(error=summary(error)) for _ in members]
            for member, result in zip(members, results, strict=True):
                result.warnings += raised
                yield member, result
            del raised[from_steps:]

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
            if not (np.abs(values) < _LARGEST_PREDICTION).all():
                yield FoldResult(error="Some predictions are not finite, or nearly so.")
                continue
            result = FoldResult(values[: len(held_out)], (sample, values[len(held_out) :]))
            result.warnings = [summary(warning) for warning in fits.warnings(i)]
            if keep[i]:
                result.model = partial(_chain, prepared.steps, fits, i, self.n_classes, back[i])
            yield result


def _chain(steps: tuple[Any, ...], fits: Fits, position: int, n_classes: int, back: Any) -> Chain:
    return Chain(steps, fits.model(position), n_classes, back)
