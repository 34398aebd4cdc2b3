"""Scored rows, as the weighted sums that every metric is made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

_BINS_PER_SIDE = 100


@dataclass(frozen=True)
class Resamples:
    """Bootstrap draws of whole units, which are rows, groups or blocks of either."""

    unit: np.ndarray  # of each row
    counts: np.ndarray  # (draws, units): how often each unit was drawn

    @property
    def n_units(self) -> int:
        return self.counts.shape[1]


@dataclass(frozen=True)
class Sample:
    """Every sum has one leading entry per resample, or a single one without resamples.

    Rows are summed within units first, so a bootstrap costs one pass over the rows.
    """

    y: np.ndarray
    prediction: np.ndarray
    weight: np.ndarray | None = None
    chosen: np.ndarray | None = None  # the predicted classes; default: the most probable
    resamples: Resamples | None = None

    def take(self, rows: np.ndarray | slice) -> "Sample":
        weight, chosen = (
            None if part is None else part[rows] for part in (self.weight, self.chosen)
        )
        return Sample(self.y[rows], self.prediction[rows], weight, chosen)

    def sums(self, cell: np.ndarray, n_cells: int) -> np.ndarray:
        """The weight that falls in each cell."""
        if self.resamples is None:
            return np.bincount(cell, self.weights, n_cells).astype(float, copy=False)[None]
        counts = self.resamples.counts
        shape = (n_cells, counts.shape[1])
        by_unit = sparse.csr_array((self.weights, (cell, self.resamples.unit)), shape=shape)
        return (by_unit @ counts.T).T

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self._sum(self.weights * values) / self.total

    def _sum(self, values: np.ndarray) -> np.ndarray:
        if self.resamples is None:
            return values.sum(keepdims=True)
        counts = self.resamples.counts
        return counts @ np.bincount(self.resamples.unit, values, counts.shape[1])

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weight is None else np.asarray(self.weight, float)

    @cached_property
    def total(self) -> np.ndarray:
        return self._sum(self.weights)

    @property
    def n_classes(self) -> int:
        return self.prediction.shape[1]

    @cached_property
    def classes(self) -> np.ndarray:
        return self.prediction.argmax(axis=1) if self.chosen is None else self.chosen

    @cached_property
    def actual(self) -> np.ndarray:
        return self.sums(self.y, self.n_classes)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.sums(self.classes, self.n_classes)

    @cached_property
    def hits(self) -> np.ndarray:
        misses = self.n_classes
        return self.sums(np.where(self.y == self.classes, self.y, misses), misses + 1)[:, :misses]

    def ranked(self, position: int) -> tuple[np.ndarray, np.ndarray]:
        """The weight of this class and of the others at each score, from the highest down."""
        score, is_class = self.prediction[:, position], self.y == position
        if self.resamples is None:
            edges, rank = np.unique(score, return_inverse=True)
        else:
            edges = np.union1d(_spaced(score[is_class]), _spaced(score[~is_class]))
            rank = np.searchsorted(edges, score, side="right") - 1
        sums = self.sums(2 * (len(edges) - 1 - rank) + is_class, 2 * len(edges))
        return sums[:, 1::2], sums[:, ::2]


def _spaced(scores: np.ndarray) -> np.ndarray:
    """The lowest score and others at even ranks: resamples need only a coarse curve."""
    return np.sort(scores)[:: len(scores) // _BINS_PER_SIDE + 1]
