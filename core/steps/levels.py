"""A category's levels, learned from the rows at hand and matched by label."""

from typing import Any

import numpy as np
import pandas as pd

BLANK = "(blank)"
POOL = "(other)"
_FEW_LEVELS = 24
_MANY_ROWS = 20_000


def distinct(column: pd.Categorical) -> tuple[list[Any], np.ndarray]:
    """Labels that cover the rows, ending in None for a blank, and each row's place among them."""
    codes, categories = column.codes, column.categories
    if len(categories) <= max(len(codes), 64):
        return [*_as_list(categories), None], codes  # a blank's code is -1: the last label
    used, places = np.unique(np.append(codes, np.int64(-1)), return_inverse=True)
    return [*_as_list(categories.array[used[1:]]), None], places[:-1] - 1


def count_levels(column: pd.Categorical, blank: bool = True) -> dict[Any, int]:
    """Rows per level that occurs: in declared order, else sorted, with blank (None) last."""
    labels, places = distinct(column)
    blanks, *counts = _tally(places, len(labels))
    found = {label: n for label, n in zip(labels[:-1], counts, strict=True) if n}
    if not column.ordered:
        found = {label: found[label] for label in _sorted(list(found))}
    return found | {None: blanks} if blank and blanks else found


class Levels:
    """Positions 0 to size - 1 for the training levels, and `size` for any other.

    Rare levels share the last position, the pool. Where there is one, new levels join it.
    """

    def __init__(
        self, counts: dict[Any, int], min_count: int = 1, max_levels: int | None = None
    ) -> None:
        labels = list(counts)
        rows = np.fromiter(counts.values(), np.int64, len(counts))
        kept = rows >= min_count
        if max_levels is not None and len(labels) > max_levels:
            kept[np.argsort(-rows, kind="stable")[max_levels:]] = False
        self.pooled = not kept.all()
        n_kept = int(kept.sum())
        places = np.where(kept, np.cumsum(kept) - 1, n_kept)
        self.positions = dict(zip(labels, places.tolist(), strict=True))
        self.counts = np.bincount(places, rows)
        self.size = len(self.counts)
        self.unseen = n_kept

    def locate(self, column: pd.Categorical) -> np.ndarray:
        labels, places = distinct(column)
        found = [self.positions.get(label, self.unseen) for label in labels]
        return np.array(found, np.int32)[places]

    def shares(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    def names(self) -> list[str]:
        kept = [label for label, place in self.positions.items() if place < self.unseen]
        return [BLANK if label is None else str(label) for label in kept] + [POOL] * self.pooled

    def count_unseen(self, column: pd.Categorical) -> int:
        """Rows whose level, not a blank, was absent from the training rows."""
        labels, places = distinct(column)
        new = [label is not None and label not in self.positions for label in labels]
        return int(np.array(new).take(places).sum())


def _tally(places: np.ndarray, size: int) -> list[int]:
    """The rows at each place, from -1 on."""
    if size <= _FEW_LEVELS and len(places) >= _MANY_ROWS:  # bincount would widen every code first
        return [int(np.count_nonzero(places == place)) for place in range(-1, size - 1)]
    return np.bincount(np.add(places, 1, dtype=np.intp), minlength=size).tolist()


def _as_list(labels: Any) -> list[Any]:
    return np.asarray(labels).tolist()


def _sorted(labels: list[Any]) -> list[Any]:
    """Labels that are all numerals sort by value, so that 2 comes before 10."""
    labels = sorted(labels)
    try:
        values = np.array([float(label) for label in labels])
    except (ValueError, TypeError):
        return labels
    return [labels[place] for place in np.argsort(values, kind="stable")]
