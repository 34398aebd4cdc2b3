"""A model's scores on labelled rows that arrive in chunks, in bounded memory."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import Metric, all_metrics
from foldwise.predictor import Predictor

# Scores that are not means over rows, such as ROC AUC, come from a sample of this many values.
MOST_VALUES_KEPT = 2_000_000


@dataclass(frozen=True)
class Labelled:
    y: np.ndarray
    prediction: np.ndarray
    weight: np.ndarray
    positions: np.ndarray  # in the whole batch

    def take(self, index: np.ndarray) -> "Labelled":
        return Labelled(*(values[index] for values in vars(self).values()))


class Performance:
    def __init__(self, predictor: Predictor) -> None:
        self.rows = 0
        self._predictor = predictor
        self._metrics = all_metrics(predictor.target)
        self._sums = {metric.name: 0.0 for metric in self._metrics if metric.measure is None}
        self._weight = 0.0
        self._kept: list[Labelled] = []
        self._most = MOST_VALUES_KEPT // max(predictor.target.n_classes, 1)

    def add(self, rows: Labelled) -> None:
        if not (weight := rows.weight.sum()):
            return
        self.rows += len(rows.y)
        self._weight += weight
        for metric in self._metrics:
            if metric.name in self._sums:
                self._sums[metric.name] += weight * self._score(metric, rows) ** (1 + metric.root)
        self._kept.append(rows)
        if sum(len(part.y) for part in self._kept) > 1.5 * self._most:
            self._kept = [self._sample()]

    def scores(self) -> dict[str, float]:
        if not self.rows:
            return {}
        sample = self._sample()
        return {
            metric.name: float(self._sums[metric.name] / self._weight) ** (1 / (1 + metric.root))
            if metric.name in self._sums
            else self._score(metric, sample)
            for metric in self._metrics
        }

    def standard_error(self, metric: Metric) -> float:
        sample = self._sample()
        return metric.standard_error(sample.y, sample.prediction, sample.weight) or 0.0

    def _score(self, metric: Metric, rows: Labelled) -> float:
        classes = self._predictor.target.n_classes
        chosen = self._predictor.decision.classes(rows.prediction) if classes else None
        return metric.score(rows.y, rows.prediction, rows.weight, chosen)

    def _sample(self) -> Labelled:
        """Chosen by a hash of each row's position, and so the same however the rows were cut."""
        parts = zip(*(vars(part).values() for part in self._kept), strict=True)
        rows = Labelled(*map(np.concatenate, parts))
        if len(rows.y) <= self._most:
            return rows
        ranks = pd.util.hash_array(rows.positions, categorize=False)
        return rows.take(np.sort(np.argpartition(ranks, self._most)[: self._most]))
