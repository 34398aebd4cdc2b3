"""What an encoder provides."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from foldwise.steps.levels import Levels, count_levels


class Encoder(BaseEstimator):
    """Turns one column into a 2-D array or a sparse matrix."""

    scaled = True  # whether the scaling step applies to its features
    cross_fitted = False  # whether training rows get other codes than new rows
    keeps_span = False

    def parts(self, column: Any) -> "list[Encoder]":
        """The encoders that do the work, for one that combines or chooses among others."""
        return [self]

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        raise NotImplementedError

    def transform(self, column: Any) -> Any:
        raise NotImplementedError

    def fit_transform(
        self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None
    ) -> Any:
        return self.fit(column, y, sample_weight).transform(column)

    def names(self, column: str) -> list[str]:
        """Its features' names."""
        raise NotImplementedError

    def learned(self) -> pd.DataFrame | None:
        return None


class LevelEncoder(Encoder):
    """Encodes a category by the position of its level. A blank is a level like any other."""

    def __init__(self, min_count: int = 1, max_levels: int | None = None) -> None:
        self.min_count = min_count
        self.max_levels = max_levels

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        self.levels_ = Levels(count_levels(column), self.min_count, self.max_levels)
        return self

    def transform(self, column: Any) -> Any:
        return self.encode(self.levels_.locate(column))

    def encode(self, positions: np.ndarray) -> Any:
        """The features of these levels, where `levels_.size` is one that training lacked."""
        raise NotImplementedError

    def learned(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"level": self.levels_.names(), "rows": self.levels_.counts.astype(int)}
        )
