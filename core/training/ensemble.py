"""The ensemble: a weighted mean of candidates, scored on rows that did not choose its weights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.evaluation.metrics import Metric, metric_named
from foldwise.evaluation.study import Entry
from foldwise.models.blend import sharpened
from foldwise.rows import spaced
from foldwise.training.board import Result
from foldwise.training.held_out import HeldOut, TrainingSamples

STEPS = 16
_TOO_CLOSE = 0.7  # about the relative standard error of a loss, times the root of the rows
_OPENING_VOTES = 3
_POWERS = (1.0, 1.04, 1.08, 1.12, 1.16, 1.2)
_CELLS_FOR_WEIGHTS = 60_000
# Other metrics are too rough to steer weights; the kind's own loss does it for them.
_SMOOTH = ("rmse", "mse", "mae", "poisson_deviance", "log_loss", "brier", "rps")


@dataclass(frozen=True)
class Ensemble:
    entry: Entry
    held_out: np.ndarray
    members: list[tuple[Result, float]]  # heaviest first
    sharpness: float


def build_ensemble(results: Sequence[Result], held_out: HeldOut, steps: int = STEPS) -> Ensemble:
    """Each part of the rows is predicted with sizes, penalties and weights from the other parts."""
    metric = held_out.metric
    if metric.name not in _SMOOTH:
        metric = metric_named(None, held_out.split.target)
    lines = defaultdict(list)
    for result in results:
        lines[result.setting.line].append(result)
    chooser = _Chooser(list(lines.values()), held_out, metric, steps)
    honest = np.empty_like(results[0].held_out)
    for part in np.unique(held_out.parts):
        inside = held_out.parts == part
        members, sharpness = chooser.choose(np.flatnonzero(~inside))
        mean: Any = sum(weight * result.held_out[inside] for result, weight in members)
        honest[inside] = sharpened(mean, sharpness)
    members, sharpness = chooser.choose(np.arange(len(honest)))
    params = {"members": "+".join(dict.fromkeys(result.entry.model for result, _ in members))}
    entry = Entry("ensemble", params, *held_out.scores(honest, _in_training(members)), None)
    return Ensemble(entry, honest, members, sharpness)


@dataclass(frozen=True)
class _Chooser:
    lines: list[list[Result]]
    held_out: HeldOut
    metric: Metric
    steps: int

    def choose(self, rows: np.ndarray) -> tuple[list[tuple[Result, float]], float]:
        """The best of each line, weighted by greedy selection (Caruana et al., 2004)."""
        width = max(self.held_out.split.target.n_classes // 2, 1)
        rows = rows[spaced(len(rows), max(_CELLS_FOR_WEIGHTS // width, 5_000))]
        y, weight = self.held_out.y[rows], self.held_out.weight_at(rows)

        def losses(predictions: list[np.ndarray]) -> np.ndarray:
            scores = [self.metric.score(y, each, weight) for each in predictions]
            return np.nan_to_num(scores, nan=np.inf)

        def best_of(predictions: list[np.ndarray]) -> int:
            return int(losses(predictions).argmin())

        pool = [line[best_of([result.held_out[rows] for result in line])] for line in self.lines]
        predictions = [result.held_out[rows] for result in pool]
        # Those too close to tell apart start with equal votes, so that chance decides less.
        alone = losses(predictions)
        close = alone <= alone.min() * (1 + _TOO_CLOSE / np.sqrt(len(rows)))
        votes = close * _OPENING_VOTES
        total = np.tensordot(votes, predictions, axes=1)
        for _ in range(self.steps):
            chosen = best_of([(total + each) / (votes.sum() + 1) for each in predictions])
            votes[chosen] += 1
            total += predictions[chosen]
        order = np.argsort(-votes, kind="stable")
        members = [(pool[i], float(votes[i] / votes.sum())) for i in order if votes[i]]
        powers = _POWERS if total.ndim == 2 and len(members) > 1 else (1.0,)
        return members, powers[best_of([sharpened(total / votes.sum(), power) for power in powers])]


def _in_training(members: list[tuple[Result, float]]) -> TrainingSamples:
    samples = [result.train for result, _ in members]
    if len({len(sample) for sample in samples}) > 1:  # closed-form leave-one-out beside refits
        return []
    weights = [weight for _, weight in members]
    return [
        (fold[0][0], np.average([prediction for _, prediction in fold], 0, weights))
        for fold in zip(*samples, strict=True)
    ]
