"""A weighted mean of fitted pipelines: what every run's model is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.schemas.target import Kind
from foldwise.search.executor import Threads
from foldwise.search.fitted import Chain

_BLOCK_ROWS = 50_000
_ROWS_WORTH_THREADS = 500


def bounded(prediction: np.ndarray, kind: Kind) -> np.ndarray:
    """A count is never negative, whichever model predicts it."""
    return np.maximum(prediction, 0) if kind == "count" else prediction


@dataclass
class Blend:
    """`chains` are ordered heaviest first, and `weights` sum to one."""

    chains: list[Chain]
    weights: list[float]
    kind: Kind

    def predict(self, X: Any, offset: np.ndarray | None = None) -> np.ndarray:
        starts = range(0, max(len(X), 1), _BLOCK_ROWS)
        blocks = [slice(start, start + _BLOCK_ROWS) for start in starts]
        return np.concatenate(
            [self._block(X.iloc[rows], None if offset is None else offset[rows]) for rows in blocks]
        )

    def _block(self, X: Any, offset: np.ndarray | None) -> np.ndarray:
        if not len(X):
            n_classes = self.chains[0].n_classes
            return np.empty((0, n_classes) if n_classes else 0)
        if len(X) < _ROWS_WORTH_THREADS:
            return self._rows(X, offset)
        executor = Threads()
        parts = np.array_split(np.arange(len(X)), executor.workers)
        tasks = [(X.iloc[part], None if offset is None else offset[part]) for part in parts]
        return np.concatenate(list(executor.map(lambda _, t: self._rows(*t), None, tasks)))

    def _rows(self, X: Any, offset: np.ndarray | None) -> np.ndarray:
        return sum(  # type: ignore[return-value]
            weight * bounded(chain.predict(X, offset), self.kind)
            for chain, weight in zip(self.chains, self.weights, strict=True)
        )
