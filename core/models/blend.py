"""A weighted mean of fitted pipelines: what every run's model is."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from foldwise.schemas.target import Kind
from foldwise.search.executor import Threads
from foldwise.search.fitted import Chain
from foldwise.steps import Columns, takes_columns

_BLOCK_ROWS = 25_000
_ROWS_WORTH_THREADS = 2_000


def bounded(prediction: np.ndarray, kind: Kind) -> np.ndarray:
    """A count is never negative, whichever model predicts it."""
    return np.maximum(prediction, 0) if kind == "count" else prediction


def sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    """Undoes the hedging of an average. The most probable class stays the same."""
    if power == 1:
        return probabilities
    raised = probabilities**power
    return raised / raised.sum(axis=1, keepdims=True)


@dataclass
class Blend:
    """`chains` are ordered heaviest first, and `weights` sum to one."""

    chains: list[Chain]
    weights: list[float]
    kind: Kind
    sharpness: float = 1.0

    def predict(self, X: Any, offset: np.ndarray | None = None) -> np.ndarray:
        if not len(X):
            n_classes = self.chains[0].n_classes
            return np.empty((0, n_classes) if n_classes else 0)
        if len(X) < _ROWS_WORTH_THREADS:
            return self._predict(X, offset)
        executor = Threads()
        size = min(_BLOCK_ROWS, -(-len(X) // executor.workers))
        blocks = (slice(start, start + size) for start in range(0, len(X), size))
        tasks = ((X.iloc[rows], None if offset is None else offset[rows]) for rows in blocks)
        return np.concatenate(list(executor.map(lambda _, t: self._predict(*t), None, tasks)))

    def _predict(self, X: Any, offset: np.ndarray | None) -> np.ndarray:
        matrices: dict[tuple[int, ...], Any] = {}  # members of one fold share their steps
        columns = cache(partial(Columns.of, X))
        total: Any = 0
        for chain, weight in zip(self.chains, self.weights, strict=True):
            steps = tuple(map(id, chain.steps))
            if steps not in matrices:
                matrices[steps] = chain.transform(columns() if takes_columns(chain.steps) else X)
            prediction = chain.predict_prepared(X, matrices[steps], offset)
            total = total + weight * bounded(prediction, self.kind)
        return sharpened(total, self.sharpness)
