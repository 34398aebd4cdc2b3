"""Whether two tallies of a column differ by more than chance, and by how much."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from foldwise.monitoring.bins import MISSING, NEW, Bins

_COMMON_SHARE = 0.01


@dataclass(frozen=True)
class Change:
    shift: float = 0.0  # the share of rows that moved
    p_value: float = 1.0


def changes(bins: Bins, before: np.ndarray, now: np.ndarray) -> dict[str, Change]:
    """The change in values, in blanks, and in levels that training never saw."""
    found = {
        "values": Change(),
        "blanks": _largest_change(before[[MISSING]], before.sum(), now[[MISSING]], now.sum()),
        "new levels": Change(),
    }
    old, new = before[:NEW], now[:NEW]
    n_old, n_new = before[:MISSING].sum(), now[:MISSING].sum()
    if bins.edges is not None:
        # The Kolmogorov-Smirnov distance, read at the edges.
        found["values"] = _largest_change(old.cumsum()[:-1], n_old, new.cumsum()[:-1], n_new)
    elif bins.levels and n_new:
        found["values"] = _level_change(old, n_old, new, n_new)
        # Good-Turing: levels seen once in training tell how often an unseen one is to be expected.
        once = np.array([(old == 1).sum()])
        if now[NEW] / n_new > once[0] / n_old:
            found["new levels"] = _largest_change(once, n_old, now[[NEW]], n_new)
    return found


def _level_change(old: np.ndarray, n_old: int, new: np.ndarray, n_new: int) -> Change:
    """The total variation distance. Rare levels count as one, or noise alone would be large."""
    largest = _largest_change(old, n_old, new, n_new)
    gaps = (new / n_new - old / n_old)[old >= _COMMON_SHARE * n_old]
    distance = (np.abs(gaps).sum() + abs(gaps.sum())) / 2
    return Change(max(largest.shift, float(distance)), largest.p_value)


def _largest_change(old: np.ndarray, n_old: int, new: np.ndarray, n_new: int) -> Change:
    """Fisher's exact test of the most changed of several shares, with Bonferroni's correction.

    An exact test holds for a batch of any size, where a chi-squared test would cry wolf.
    """
    if not n_old or not n_new:
        return Change()
    gaps = np.abs(new / n_new - old / n_old)
    pooled = (old + new) / (n_old + n_new)
    most = np.argmax(gaps / np.sqrt(np.maximum(pooled * (1 - pooled), 1e-300)))
    law = (n_old + n_new, old[most] + new[most], n_new)
    tail = min(hypergeom.cdf(new[most], *law), hypergeom.sf(new[most] - 1, *law))
    return Change(float(gaps.max()), float(min(1.0, 2 * tail * len(old))))
