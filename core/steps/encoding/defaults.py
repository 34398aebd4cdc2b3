"""Encoders that choose among others by a column's shape."""

from typing import Any

import numpy as np

from foldwise.rows import spaced
from foldwise.steps.encoding.codes import Codes, Native
from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.encoding.indicators import MOST_DENSE_LEVELS, OneHot
from foldwise.steps.encoding.similarity import Similarity
from foldwise.steps.encoding.target import TargetMean
from foldwise.steps.levels import count_levels

_MOST_FOREST_INDICATORS = 8
_MOST_PROTOTYPES = 100
_MOST_SPELLINGS = 100_000
_MOST_SIMILARITY_CELLS = 20_000_000


class NativeAndTarget(Encoder):
    """A native category beside its target code. Two levels need the first alone."""

    def __init__(self, min_count: int = 1, classes: tuple[Any, ...] = ()) -> None:
        self.min_count = min_count
        self.classes = classes

    def parts(self, column: Any) -> list[Encoder]:
        if len(count_levels(column)) <= 2:
            return [Native(self.min_count)]
        return [Native(self.min_count), TargetMean(self.min_count, classes=self.classes)]


class ByShape(Encoder):
    """The model's `usual` encoder, but a target code for many levels, or n-grams if dirty."""

    def __init__(self, usual: Any, style: str, classes: tuple[Any, ...] = ()) -> None:
        self.usual = usual
        self.style = style
        self.classes = classes

    def parts(self, column: Any) -> list[Encoder]:
        counts = count_levels(column)
        usual = self.usual.parts(column)
        if self.style == "forest" and isinstance(self.usual, OneHot):
            if column.ordered or len(counts) <= 2:
                return [Codes(self.usual.min_count, gaps=True)]
            many = len(counts) > _MOST_FOREST_INDICATORS
        else:
            many = len(counts) > MOST_DENSE_LEVELS
        if not many:
            return usual
        parts = [part for part in usual if not isinstance(part, OneHot)]
        needs_means = not any(isinstance(part, TargetMean) for part in parts)
        if is_dirty(counts):
            prototypes = int(np.clip(_MOST_SIMILARITY_CELLS // len(column), 8, _MOST_PROTOTYPES))
            parts.append(Similarity(prototypes))
            needs_means &= _has_frequent_levels_beyond(prototypes, counts)
        means = TargetMean(getattr(self.usual, "min_count", 1), classes=self.classes)
        return [*parts, means] if needs_means else parts


def _has_frequent_levels_beyond(prototypes: int, counts: dict[Any, int]) -> bool:
    """Otherwise the prototypes cover every level whose own mean would be more than noise."""
    rows = np.sort(list(counts.values()))[:-prototypes]
    return bool(rows[rows >= 5].sum() >= 0.05 * sum(counts.values()))


def is_dirty(counts: dict[Any, int]) -> bool:
    """Many levels, a quarter of them seen once, made mostly of letters: typed, not picked."""
    if not MOST_DENSE_LEVELS < len(counts) <= _MOST_SPELLINGS:
        return False
    labels = [str(label) for label in counts]
    text = "".join(labels[place] for place in spaced(len(labels), 200))
    seen_once = sum(rows == 1 for rows in counts.values())
    return seen_once >= len(counts) / 4 and sum(map(str.isalpha, text)) >= 0.6 * len(text)
