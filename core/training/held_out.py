"""How a candidate is scored on the rows that the folds leave out."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from foldwise.evaluation.decision import cross_decide, fit_decision
from foldwise.evaluation.sample import Sample
from foldwise.evaluation.study import Split
from foldwise.models.blend import bounded

_MOST_FOLD_SCORES = 100
_PARTS = 5


TrainingSamples = list[tuple[np.ndarray, np.ndarray]]  # each fold's positions and predictions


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

    def scores(
        self, prediction: np.ndarray, train: TrainingSamples
    ) -> tuple[float, float, list[float], float]:
        """The pooled score, its standard error, each fold's score, and the training score.

        Classes are picked by the rule that the model would use, tuned on other rows.
        """
        sample = Sample(self.y, prediction, self.weight)
        if self.metric.judges_classes:
            chosen = cross_decide(sample, self.parts, self.split.target, self.split.recipe)
            sample = replace(sample, chosen=chosen)
        by_fold = [self.metric.of(sample.take(rows)) for rows in self._folds]
        mean, se = self.metric.of(sample), self._standard_error(sample, by_fold)
        return mean, se, by_fold, self._train_score(train, sample, mean) if train else np.nan

    def _train_score(self, samples: TrainingSamples, held_out: Sample, mean: float) -> float:
        """A sample can be easier or harder than the rest. Its held-out score says how much."""
        at, prediction = map(np.concatenate, zip(*samples, strict=True))
        score, places = self._score_in_training(at, prediction), self._places[at]
        if len(at) == sum(len(train) for train, _ in self.split.folds) or (places < 0).any():
            return score
        perfect = float(self.metric.greater_is_better)
        on_sample = self.metric.of(held_out.take(places)) - perfect
        return perfect + (score - perfect) * (mean - perfect) / on_sample if on_sample else score

    def _score_in_training(self, at: np.ndarray, prediction: np.ndarray) -> float:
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
    def _places(self) -> np.ndarray:
        """Where each training row stands among those held out; -1 if it never is."""
        places = np.full(len(self.split.train), -1)
        places[self.positions] = np.arange(len(self.positions))
        return places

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
