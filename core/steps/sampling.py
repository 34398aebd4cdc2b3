"""Seeded samples that do not depend on the order of the rows."""

import numpy as np
import pandas as pd

from foldwise.steps.columns import Columns, is_category, is_number
from foldwise.steps.levels import Levels, count_levels

_MIX = np.uint64(1_000_003)
_COLUMNS_HASHED = 16


def shuffled(columns: Columns) -> np.ndarray:
    """Row positions in an order set by a hash of their content, whatever the columns' units."""
    keys = np.zeros(len(columns), np.uint64)
    usable = [v for v in columns.data.values() if is_number(v) or is_category(v)]
    for values in usable[:: max(1, len(usable) // _COLUMNS_HASHED)]:
        keys = pd.util.hash_array(keys * _MIX + _ranks(values).astype(np.uint64))
    # Equal rows would otherwise enter a sample all together or not at all.
    occurrence = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return np.argsort(pd.util.hash_array(keys + occurrence))


def spaced(n_rows: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions."""
    return np.linspace(0, n_rows - 1, min(n_rows, most)).round().astype(np.intp)


def _ranks(values: np.ndarray | pd.Categorical) -> np.ndarray:
    if is_category(values):
        return Levels(count_levels(values)).locate(values)
    return np.unique(values, return_inverse=True)[1]
