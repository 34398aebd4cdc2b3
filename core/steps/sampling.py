"""Seeded samples of rows."""

import numpy as np
import pandas as pd

from foldwise.rows import spaced
from foldwise.steps.columns import Columns, is_category, is_number, observed
from foldwise.steps.levels import Levels, count_levels

_MIX = np.uint64(1_000_003)
_COLUMNS_HASHED = 16
_GRID = np.pi * 1e6  # irrational, so that round values never lie on a cell's edge


def shuffled(columns: Columns) -> np.ndarray:
    """Row positions in an order set by their content, not by the file's order or units."""
    keys = np.zeros(len(columns), np.uint64)
    usable = [v for v in columns.data.values() if is_number(v) or is_category(v)]
    for values in usable[:: max(1, len(usable) // _COLUMNS_HASHED)]:
        keys = pd.util.hash_array(keys * _MIX + _cells(values).astype(np.uint64))
    # Equal rows would otherwise enter a sample all together or not at all.
    occurrence = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return np.argsort(pd.util.hash_array(keys + occurrence))


def diagnosis_rows(columns: Columns, most: int) -> np.ndarray:
    """Evenly spaced positions, fewer in a wide table, so that a diagnosis is always quick."""
    return spaced(len(columns), min(most, max(500, 2_000_000 // max(1, len(columns.data)))))


def _cells(values: np.ndarray | pd.Categorical) -> np.ndarray:
    if is_category(values):
        return Levels(count_levels(values)).locate(values)
    known = observed(values)
    low, width = (known.min(), np.ptp(known) or 1.0) if len(known) else (0.0, 1.0)
    return np.nan_to_num((values - low) / width * _GRID + 1.0, copy=False)


def runs(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """The rows in consecutive parts, which bound the memory of work on them."""
    return np.split(rows, range(max(1, size), len(rows), max(1, size)))
