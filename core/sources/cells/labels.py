"""Booleans, and the levels of a category whatever their spelling."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from foldwise.sources.cells.numbers import read_number
from foldwise.sources.cells.text import MARKERS, distinct, fold, spread, tidy

BOOLEAN_WORDS = dict.fromkeys(("true", "yes", "sí", "si", "verdadero"), 1.0) | dict.fromkeys(
    ("false", "no", "falso"), 0.0
)
# These could be the levels of anything, so they count only once a column is known to be boolean.
_BOOLEAN_SIGNS = dict.fromkeys(("t", "y", "s", "v", "1", "1.0", "1,0"), 1.0) | dict.fromkeys(
    ("f", "n", "0", "0.0", "0,0"), 0.0
)
_BOOLEANS = BOOLEAN_WORDS | _BOOLEAN_SIGNS
PADDED_CODE = re.compile(r"0\d+")
_WHOLE = re.compile(r"-?\d{1,18}")


def parse_booleans(text: pa.Array, markers: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """Ones and zeros, and which cells are neither those nor missing."""
    codes, cells = distinct(text)
    words = [fold(cell) for cell in cells]
    values = [math.nan if word in markers else _BOOLEANS.get(word, math.nan) for word in words]
    unreadable = [word not in _BOOLEANS and word not in markers for word in words]
    return spread(values, codes, math.nan, "float64"), spread(unreadable, codes, False, bool)


def category_markers(cells: Collection[str], has_blanks: bool) -> frozenset[str]:
    """The markers that mean missing among these levels."""
    markers = set(MARKERS)
    if "+" in cells:
        markers -= {"-", "--"}
    if "*" in cells and "**" in cells:
        markers -= {"*", "**", "***"}
    # Beside EU or US, or where blanks do the job, NA is a place. Elsewhere it is R's marker.
    codes = (cell for cell in cells if cell != "NA" and re.fullmatch("[A-Z]{2,3}", cell))
    if "NA" in cells and not has_blanks and not any(codes):
        markers.add("NA")
    return frozenset(markers)


def usual_spellings(counts: Mapping[str, int]) -> dict[str, list[str]]:
    """Each level under its most frequent spelling, with all of its spellings."""
    groups: dict[str, dict[str, int]] = {}
    for cell, count in counts.items():
        spelling = tidy(cell)
        group = groups.setdefault(spelling.casefold(), {})
        group[spelling] = group.get(spelling, 0) + count
    if len(groups) == 1:
        # Where case is all that varies, as in the genotypes AA, Aa and aa, it is the information.
        return {cell: [cell] for group in groups.values() for cell in group}
    ranked = (sorted(group, key=lambda cell: (-group[cell], cell)) for group in groups.values())
    return {spellings[0]: spellings for spellings in ranked}


def in_order(levels: Iterable[str]) -> list[str]:
    """Sorted, and by value where all are whole numbers."""
    levels = sorted(levels)
    return sorted(levels, key=int) if all(map(_WHOLE.fullmatch, levels)) else levels


class Levels:
    """Finds a cell's level: as spelled, else ignoring case and spaces, else by what it means."""

    def __init__(self, labels: Sequence[str], from_numbers: bool = False) -> None:
        self.labels = labels
        self.from_numbers = from_numbers

    def position(self, cell: str) -> int | None:
        if (exact := self._exact.get(tidy(cell))) is not None:
            return exact
        if (folded := fold(cell)) in self._folded:
            return self._folded[folded]
        if folded in BOOLEAN_WORDS:
            return self._booleans.get(BOOLEAN_WORDS[folded])
        if PADDED_CODE.fullmatch(folded) and not self.from_numbers:
            return None
        value = plain_value(folded)
        return None if value is None else self._values.get(value)

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.labels)}

    @cached_property
    def _folded(self) -> dict[object, int]:
        return _unambiguous(map(fold, self.labels))

    @cached_property
    def _booleans(self) -> dict[object, int]:
        return _unambiguous(BOOLEAN_WORDS.get(fold(label)) for label in self.labels)

    @cached_property
    def _values(self) -> dict[object, int]:
        # A spreadsheet strips the zeros of 02134; they can be put back if all codes have one width.
        one_width = len({len(label) for label in self.labels if label.isdigit()}) == 1
        usable = (x if one_width or not PADDED_CODE.fullmatch(x) else "" for x in self.labels)
        return _unambiguous(map(plain_value, usable))


def plain_value(cell: str) -> float | None:
    number = read_number(cell)
    if number is None or number.unit or sum(map(str.isdigit, cell)) > 15:
        return None
    if number.mark is None and number.point != number.comma:
        return None
    return number.comma if number.mark == "," else number.point


def _unambiguous(keys: Iterable[object]) -> dict[object, int]:
    listed = list(keys)
    counts = Counter(listed)
    return {key: at for at, key in enumerate(listed) if key is not None and counts[key] == 1}
