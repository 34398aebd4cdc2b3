"""Draws that follow a hash, so that rows mostly keep their side when the table changes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_KEPT_FOR_TRAINING = 2  # of each stratum, so that every fold can still learn it


def mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64: a one-to-one scrambling of 64-bit integers."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


@dataclass(frozen=True)
class Units:
    """What is never divided: single rows, or groups of them."""

    of_row: np.ndarray
    rank: np.ndarray
    stratum: np.ndarray
    size: np.ndarray

    @classmethod
    def of_rows(cls, rank: np.ndarray, strata: np.ndarray) -> Self:
        return cls(np.arange(len(rank)), rank, strata, np.ones(len(rank), dtype=int))

    @classmethod
    def of_groups(cls, rank_of_row: np.ndarray, strata: np.ndarray) -> Self:
        """A group counts under its rarest class, which spreads the rare classes."""
        rank, of_row, size = np.unique(rank_of_row, return_inverse=True, return_counts=True)
        rarity = np.bincount(strata).argsort(kind="stable").argsort()
        stratum = np.full(len(rank), len(rarity))
        np.minimum.at(stratum, of_row, rarity[strata])
        return cls(of_row, rank, stratum, size)

    def sample(self, share: float) -> np.ndarray:
        """A mask of about `share` of the rows: the lowest ranks of each stratum."""
        chosen = np.zeros(len(self.rank), dtype=bool)
        owed = 0.0  # carried on, so that rounding in many small strata does not add up
        typical = self.size.mean()
        for members in sorted(self._strata(), key=len):
            rows = np.r_[0, np.cumsum(self.size[members])]
            owed += share * rows[-1]
            count = np.abs(rows[: max(len(rows) - _KEPT_FOR_TRAINING, 1)] - owed).argmin()
            chosen[members[:count]] = True
            # What tiny strata could not give must not all be taken from the next.
            owed = min(owed - rows[count], typical)
        if not chosen.any() and len(members) > 1:
            chosen[members[0]] = True
        return chosen[self.of_row]

    def deal(self, count: int) -> np.ndarray:
        """Each row's fold, such that folds are alike in size and in their mix of strata."""
        fold = np.empty(len(self.rank), dtype=int)
        if self.size.max() == 1:
            fold[np.concatenate(self._strata())] = np.arange(len(fold)) % count
            return fold[self.of_row]
        total = [0] * count
        for members in self._strata():
            within = [0] * count
            for unit in members[np.argsort(-self.size[members], kind="stable")]:
                fold[unit] = lightest = min(zip(within, total, range(count), strict=True))[2]
                within[lightest] += int(self.size[unit])
                total[lightest] += int(self.size[unit])
        return fold[self.of_row]

    def keep_apart(
        self, early: np.ndarray, late: np.ndarray, start: float, share: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The two masks, with each group that is in both left in only one.

        A `share` of those groups, from `start` in rank order, keep their late rows.
        """
        both = np.intersect1d(self.of_row[early], self.of_row[late])
        first = int(start * len(both))
        held = both[first : first + max(round(share * len(both)), 1)][: max(len(both) - 1, 1)]
        in_held = np.isin(self.of_row, held)
        return early & ~in_held, late & (in_held | ~np.isin(self.of_row, both))

    def _strata(self) -> list[np.ndarray]:
        order = np.lexsort((self.rank, self.stratum))
        return np.split(order, np.flatnonzero(np.diff(self.stratum[order])) + 1)
