"""Level numbers with no meaning as amounts, for trees."""

from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.steps.encoding.encoder import LevelEncoder


class Codes(LevelEncoder):
    """Plain integers. A new level is a gap, or the mean code for a model that takes no gaps."""

    def __init__(
        self, min_count: int = 1, max_levels: int | None = None, gaps: bool = False
    ) -> None:
        super().__init__(min_count, max_levels)
        self.gaps = gaps

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        super().fit(column)
        codes = np.arange(self.levels_.size, dtype=float)
        unseen = np.nan if self.gaps else np.average(codes, weights=self.levels_.counts)
        self.table_ = np.append(codes, unseen)
        return self

    def encode(self, positions: np.ndarray) -> np.ndarray:
        return self.table_.take(positions)[:, None]

    def names(self, column: str) -> list[str]:
        return [column]


class Native(LevelEncoder):
    """A category for LightGBM to split by subsets. A new level is a gap."""

    scaled = False

    def __init__(self, min_count: int = 1, max_levels: int | None = 250) -> None:
        super().__init__(min_count, max_levels)

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        super().fit(column)
        self.dtype_ = pd.CategoricalDtype(np.arange(self.levels_.size))
        return self

    def encode(self, positions: np.ndarray) -> pd.Categorical:
        positions[positions == self.levels_.size] = -1
        return pd.Categorical.from_codes(positions, dtype=self.dtype_, validate=False)

    def names(self, column: str) -> list[str]:
        return [column]
