"""Dates that a spreadsheet has saved as its count of days: 45292 is the first day of 2024."""

import re

import numpy as np
import pyarrow as pa

from foldwise.sources.cells.dates import DATE
from foldwise.sources.cells.text import distinct, spread

_DAY_ZERO = np.datetime64("1899-12-30", "us")
_DAY = np.timedelta64(1, "D")
# From 1927 to 2099. A smaller number could be a year, and a larger one a code such as 99999.
_LEAST, _BEYOND = 10_000, 73_051
_SERIAL = re.compile(r"\s*[0-9]{5}([.,][0-9]+)?\s*")


def read_serials(text: pa.Array, rows: np.ndarray) -> np.ndarray:
    """The dates that these rows count the days to, to the second; NaT for all other cells."""
    codes, cells = distinct(text.filter(rows))
    counts = [float(x.replace(",", ".")) if _SERIAL.fullmatch(x) else np.nan for x in cells]
    days = spread(counts, codes, np.nan, "float64")
    seconds = np.where((days >= _LEAST) & (days < _BEYOND), np.round(86_400 * days), np.nan)
    dates = np.full(len(text), "NaT", DATE)
    dates[rows] = _DAY_ZERO + seconds * np.timedelta64(1, "s")
    return dates


def as_serials(dates: np.ndarray) -> np.ndarray:
    return (dates - _DAY_ZERO) / _DAY


def could_be_serials(numbers: np.ndarray) -> bool:
    return bool(np.fmin.reduce(numbers) >= _LEAST and np.fmax.reduce(numbers) < _BEYOND)
