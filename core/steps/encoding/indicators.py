"""A 0/1 feature for each level, or for each bit of its number."""

from typing import Any

import numpy as np
from scipy import sparse

from foldwise.steps.encoding.encoder import LevelEncoder

MOST_DENSE_LEVELS = 64


def indicators(positions: np.ndarray, width: int) -> Any:
    """A 1 at each row's position. A position outside the width gives a row of zeros."""
    if width <= MOST_DENSE_LEVELS:
        return (np.arange(width, dtype=positions.dtype)[:, None] == positions).T
    inside = (positions >= 0) & (positions < width)
    starts = np.concatenate([[0], np.cumsum(inside)])
    parts = (np.ones(starts[-1]), positions[inside], starts)
    return sparse.csr_matrix(parts, shape=(len(positions), width))


class OneHot(LevelEncoder):
    """A new level gets zeros, which is equally far from every known one."""

    scaled = False

    def __init__(self, min_count: int = 1, max_levels: int | None = 1000) -> None:
        super().__init__(min_count, max_levels)

    @property
    def keeps_span(self) -> bool:  # type: ignore[override]
        return self.min_count == 1 and not self.levels_.pooled

    def encode(self, positions: np.ndarray) -> Any:
        return indicators(positions, self.levels_.size)

    def names(self, column: str) -> list[str]:
        return [f"{column}={level}" for level in self.levels_.names()]


class Dummy(OneHot):
    """The first level is the reference. A new level gets the levels' shares: their average."""

    def encode(self, positions: np.ndarray) -> Any:
        matrix = indicators(positions - 1, self.levels_.size - 1)
        unseen = positions == self.levels_.size
        if not unseen.any():
            return matrix
        shares = self.levels_.shares()[1:]
        if sparse.issparse(matrix):
            return matrix + sparse.csr_matrix(unseen[:, None]) @ sparse.csr_matrix(shares)
        matrix = matrix.astype(float)
        matrix[unseen] = shares
        return matrix

    def names(self, column: str) -> list[str]:
        return super().names(column)[1:]


class Binary(LevelEncoder):
    """The bits of the level's number, counted from 1. All zeros is left for a new level."""

    scaled = False

    def encode(self, positions: np.ndarray) -> np.ndarray:
        numbers = np.append(np.arange(1, self.levels_.size + 1), 0)
        bits = (numbers >> self._bits()[:, None]) & 1
        return bits.astype(bool).take(positions, axis=1).T

    def names(self, column: str) -> list[str]:
        return [f"{column}:bit{bit}" for bit in self._bits()]

    def _bits(self) -> np.ndarray:
        return np.arange(self.levels_.size.bit_length())[::-1]
