"""The unit that moves through the engine."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import _safe_indexing


@dataclass(frozen=True)
class Rows:
    """Features with everything that must stay aligned when rows are taken or dropped."""

    X: Any
    y: Any = None
    weight: np.ndarray | None = None
    offset: np.ndarray | None = None  # log exposure
    ids: np.ndarray | None = None  # positions in the table as read

    def __len__(self) -> int:
        return self.X.shape[0] if hasattr(self.X, "shape") else len(self.X)

    def take(self, index: np.ndarray) -> Self:
        """The rows at these positions, or under this mask."""
        parts = (self.X, self.y, self.weight, self.offset, self.ids)
        taken: list[Any] = [None if part is None else _safe_indexing(part, index) for part in parts]
        return type(self)(*taken)

    def with_features(self, X: Any) -> Self:
        return replace(self, X=X)


def spaced(n_rows: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions."""
    return np.linspace(0, n_rows - 1, min(n_rows, most)).round().astype(np.intp)
