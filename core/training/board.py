"""The leaderboard: candidates run through the engine and scored on their held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from foldwise.evaluation.decision import cross_decide, fit_decision
from foldwise.evaluation.sample import Sample
from foldwise.evaluation.study import Entry, Split
from foldwise.models.blend import bounded
from foldwise.rows import Rows
from foldwise.search.cross_predict import Outcome, cross_predict
from foldwise.search.executor import Executor
from foldwise.search.fitted import Chain
from foldwise.training.settings import Setting

_MOST_FOLD_SCORES = 100
_PARTS = 5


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
        """The pooled score, its standard error, and each fold's score.

        Classes are picked by the rule that the model would use, tuned on other rows.
        """
        sample = Sample(self.y, prediction, self.weight)
        if self.metric.judges_classes:
            chosen = cross_decide(sample, self.parts, self.split.target, self.split.recipe)
            sample = replace(sample, chosen=chosen)
        by_fold = [self.metric.of(sample.take(rows)) for rows in self._folds]
        return self.metric.of(sample), self._standard_error(sample, by_fold), by_fold

    def train_score(self, samples: list[tuple[np.ndarray, np.ndarray]]) -> float:
        at, prediction = map(np.concatenate, zip(*samples, strict=True))
        train, target = self.split.train, self.split.target
        y, weight = train.y[at], None if train.weight is None else train.weight[at]
        chosen = None
        if self.metric.judges_classes:
            rule = fit_decision(y, prediction, weight, target, self.split.recipe)
            chosen = rule.classes(prediction)
        return self.metric.score(y, bounded(prediction, target.kind), weight, chosen)

    @cached_property
    def parts(self) -> np.ndarray:
        """Each row's part: what is tuned on held-out rows is scored on a part that it did not see.

        Whole folds where there are several; a row held out twice stays in one part.
        """
        n = len(self.positions)
        fold = np.searchsorted(self.ends, np.arange(n), side="right")
        several = len(self.ends) > self.split.recipe.split.repeats
        part = fold % _PARTS if several else self.positions * _PARTS // len(self.split.train)
        if np.ptp(part) == 0:  # one late validation set
            part = np.arange(n) * _PARTS // n
        _, first, again = np.unique(self.positions, return_index=True, return_inverse=True)
        return part[first][again]

    @cached_property
    def _folds(self) -> list[slice]:
        edges = np.r_[0, self.ends]
        return list(map(slice, edges, edges[1:])) if len(self.ends) <= _MOST_FOLD_SCORES else []

    def _standard_error(self, sample: Sample, by_fold: list[float]) -> float:
        spec = self.split.recipe.split
        by_row = self.metric.standard_error(self.y, sample.prediction, self.weight, sample.chosen)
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
