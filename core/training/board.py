"""The leaderboard: candidates run through the engine and scored on their held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from foldwise.evaluation.study import Entry, Split
from foldwise.models.blend import bounded
from foldwise.rows import Rows
from foldwise.search.cross_predict import Outcome, cross_predict
from foldwise.search.executor import Executor
from foldwise.search.fitted import Chain
from foldwise.training.settings import Setting

_MOST_FOLD_SCORES = 100


@dataclass
class Result:
    setting: Setting
    entry: Entry
    held_out: np.ndarray  # aligned with `HeldOut.positions`; empty if the candidate failed
    train: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    models: list[Chain] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class HeldOut:
    """The rows that the folds leave out, fold after fold, and how predictions of them score."""

    def __init__(self, split: Split) -> None:
        self.split, self.metric = split, split.metric
        parts = [held_out for _, held_out in split.folds]
        self.positions = np.concatenate(parts)
        self.ends = np.cumsum([len(part) for part in parts])
        self.y = split.train.y[self.positions]
        self.weight = None if split.train.weight is None else split.train.weight[self.positions]

    def loss(self, score: float) -> float:
        """A score as a number to minimise; an undefined one comes last."""
        return np.inf if np.isnan(score) else -score if self.metric.greater_is_better else score

    def weight_at(self, rows: np.ndarray | slice) -> np.ndarray | None:
        return None if self.weight is None else self.weight[rows]

    def scores(self, prediction: np.ndarray) -> tuple[float, float, list[float]]:
        """The pooled score, its standard error, and each fold's score."""
        by_fold = [
            self.metric.score(self.y[rows], prediction[rows], self.weight_at(rows))
            for rows in self._folds
        ]
        mean = self.metric.score(self.y, prediction, self.weight)
        return mean, self._standard_error(prediction, by_fold), by_fold

    def train_score(self, samples: list[tuple[np.ndarray, np.ndarray]]) -> float:
        at, prediction = map(np.concatenate, zip(*samples, strict=True))
        train = self.split.train
        weight = None if train.weight is None else train.weight[at]
        return self.metric.score(train.y[at], bounded(prediction, self.split.target.kind), weight)

    @cached_property
    def _folds(self) -> list[slice]:
        edges = np.r_[0, self.ends]
        return list(map(slice, edges, edges[1:])) if len(self.ends) <= _MOST_FOLD_SCORES else []

    def _standard_error(self, prediction: np.ndarray, by_fold: list[float]) -> float:
        spec = self.split.recipe.split
        by_row = self.metric.standard_error(self.y, prediction, self.weight)
        defined = [score for score in by_fold if not np.isnan(score)]
        # Rows of one group or period err together, so there only the folds are independent.
        if len(defined) > 2 and (by_row is None or spec.group or spec.time):
            return float(np.std(defined, ddof=1) / np.sqrt(len(defined) / spec.repeats))
        times_held_out = len(self.positions) / self._distinct_rows
        return np.nan if by_row is None else by_row * float(np.sqrt(times_held_out))

    @cached_property
    def _distinct_rows(self) -> int:
        return int(np.count_nonzero(np.bincount(self.positions)))


@dataclass
class Board:
    held_out: HeldOut
    executor: Executor
    checkpoint: Path | None = None
    progress: Callable[[int, int], object] | None = None
    results: list[Result] = field(default_factory=list)
    skipped: list[Setting] = field(default_factory=list)
    _fits_done: int = 0

    def run(
        self,
        settings: Sequence[Setting],
        *,
        keep_models: bool = False,
        deadline: float | None = None,
        rows: Rows | None = None,
    ) -> None:
        if not settings:
            return
        split = self.held_out.split
        # A forest for each fold would multiply the largest part of the stored model.
        light = [i for i, setting in enumerate(settings) if setting.family.style != "forest"]
        outcomes = cross_predict(
            [setting.candidate for setting in settings],
            split.train if rows is None else rows,
            split.folds,
            n_classes=split.target.n_classes,
            executor=self.executor,
            keep_models=light if keep_models else (),
            deadline=deadline,
            progress=self._report,
            checkpoint=self.checkpoint,
        )
        self._fits_done += len(settings) * len(split.folds)
        for setting in settings:
            outcome = outcomes.pop(0)  # so that predictions are not held twice
            if outcome.skipped:
                self.skipped.append(setting)
            else:
                self.results.append(self._score(setting, outcome))

    def loss(self, result: Result) -> float:
        return self.held_out.loss(result.entry.mean)

    def _report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(self._fits_done + done, self._fits_done + total)

    def _score(self, setting: Setting, outcome: Outcome) -> Result:
        name, params, candidate = setting.family.name, setting.params, setting.candidate
        if outcome.error:
            failed = Entry(name, params, np.nan, np.nan, [], np.nan, candidate, outcome.error)
            return Result(setting, failed, np.empty(0))
        prediction = bounded(np.concatenate(outcome.held_out), self.held_out.split.target.kind)
        train_score = self.held_out.train_score(outcome.train)
        entry = Entry(name, params, *self.held_out.scores(prediction), train_score, candidate)
        return Result(setting, entry, prediction, outcome.train, outcome.models, outcome.warnings)
