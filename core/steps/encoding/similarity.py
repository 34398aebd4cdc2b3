"""N-gram similarity to frequent spellings, for dirty strings (Cerda, Varoquaux and Kégl, 2018)."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.levels import BLANK, count_levels, distinct

_GRAM_SIZES = (2, 3, 4)
_LONGEST_TEXT = 200


class Similarity(Encoder):
    """The share of character n-grams that a value has in common with each prototype."""

    scaled = False

    def __init__(self, prototypes: int = 100) -> None:
        self.prototypes = prototypes

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        rows: Counter[str] = Counter()
        for label, count in count_levels(column).items():
            rows[_spelling(label)] += count
        self.rows_ = dict(rows.most_common(self.prototypes))
        grams = [_grams(spelling) for spelling in self.rows_]
        known = dict.fromkeys(gram for found in grams for gram in found)
        self.places_ = {gram: place for place, gram in enumerate(known)}
        holds, self.sizes_ = self._holds(list(self.rows_))
        self.holds_ = holds.T.tocsr()
        return self

    def transform(self, column: Any) -> np.ndarray:
        labels, places = distinct(column)
        # A fold's categories include the other folds' labels, which need no work here.
        used = np.zeros(len(labels), bool)
        used[places] = True
        holds, sizes = self._holds([_spelling(labels[place]) for place in np.flatnonzero(used)])
        common = (holds @ self.holds_).toarray()
        table = np.ascontiguousarray((common / (sizes[:, None] + self.sizes_ - common)).T)
        return table.take((np.cumsum(used) - 1).take(places), axis=1).T

    def _holds(self, spellings: list[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Which of the prototypes' n-grams each spelling holds, and how many it has in all."""
        places: list[int] = []
        starts, sizes = [0], []
        for spelling in spellings:
            grams = _grams(spelling)
            places += [place for place in map(self.places_.get, grams) if place is not None]
            starts.append(len(places))
            sizes.append(len(grams))
        shape = (len(spellings), len(self.places_))
        return sparse.csr_matrix((np.ones(len(places)), places, starts), shape), np.array(sizes)

    def names(self, column: str) -> list[str]:
        return [f"{column}~{spelling or BLANK}" for spelling in self.rows_]

    def learned(self) -> pd.DataFrame:
        levels = [spelling or BLANK for spelling in self.rows_]
        return pd.DataFrame({"level": levels, "rows": list(self.rows_.values())})


def _spelling(label: Any) -> str:
    return "" if label is None else " ".join(str(label)[:_LONGEST_TEXT].casefold().split())


def _grams(spelling: str) -> list[Any]:
    """Repeats are numbered, so that the overlap of two lists counts them as the paper does."""
    text = f" {spelling} "
    grams = [text[i : i + size] for size in _GRAM_SIZES for i in range(len(text) - size + 1)]
    if len(set(grams)) == len(grams):
        return grams
    return [
        (gram, k) if k else gram for gram, count in Counter(grams).items() for k in range(count)
    ]
