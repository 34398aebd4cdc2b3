"""Cells of any dtype as text, and the markers that mean missing."""

import math
import unicodedata
from collections.abc import Callable, Collection
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Missing in a column of any type.
MARKERS = frozenset(
    {"", "*", "**", "***", "-", "--", "---", "–", "—", ".", "..", "...", "…", "?", "\\n"}
    | {"n/a", "nan", "null", "<na>", "nat", "#n/a", "#n/d", "#null!", "#¡nulo!"}
    | {"#div/0!", "#¡div/0!", "#value!", "#¡valor!", "#ref!", "#¡ref!", "#num!", "#¡num!"}
)
# Also missing among numbers, dates and booleans. Among categories each could be a level.
VALUE_MARKERS = MARKERS | frozenset(
    {"na", "n.a.", "n.a", "none", "nil", "missing", "unknown", ":", "nd", "n/d", "n.d.", "n.d"}
    | {"s/d", "s.d.", "s/i", "ns/nc", "n/c", "sin dato", "sin datos", "desconocido", "no consta"}
    | {"0000-00-00", "0000-00-00 00:00:00", "00/00/0000"}
)
# Below this many cells, plain Python beats the set-up cost of a vectorised kernel.
FEW_CELLS = 64


def tidy(cell: str) -> str:
    """Without padding, doubled spaces, invisible marks or decomposed accents."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(cell.split())


def fold(cell: str) -> str:
    """What spellings that differ only in case or spaces have in common."""
    return tidy(cell).casefold()


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def cell_text(value: Any) -> str | None:
    """One value as text; 7.0 reads "7", because a blank turns whole numbers into floats."""
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value) is True:
        return None
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def holds_text(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.StringDtype)


def as_text(cells: pd.Series) -> pa.Array:
    """The cells as one Arrow string array, null where they are missing."""
    if holds_text(cells):
        text = cells.array.__arrow_array__()
        if isinstance(text, pa.Array):  # pandas' strings that are not stored by Arrow
            return text.cast(pa.large_string())
        return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    if cells.dtype == object or len(cells) <= FEW_CELLS:
        return pa.array([cell_text(value) for value in cells.tolist()], pa.large_string())
    if cells.dtype.kind in "iu":
        return pa.array(cells).cast(pa.large_string())
    codes, values = pd.factorize(cells)
    labels = pa.array([cell_text(value) for value in values.tolist()], pa.large_string())
    return labels.take(pa.array(codes, mask=codes < 0))


def distinct(text: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the distinct cells (-1 where null), and those cells."""
    if len(text) <= FEW_CELLS:
        seen: dict[str, int] = {}
        codes = [-1 if c is None else seen.setdefault(c, len(seen)) for c in text.to_pylist()]
        return np.array(codes, dtype=np.int32), list(seen)
    encoded = text.dictionary_encode()
    indices = encoded.indices.fill_null(-1) if text.null_count else encoded.indices
    return indices.to_numpy(), encoded.dictionary.to_pylist()


def spread(values: list[Any], codes: np.ndarray, blank: Any, dtype: Any) -> np.ndarray:
    """One result for each distinct cell, laid out over all the cells."""
    return np.array([*values, blank], dtype=dtype).take(codes)


def contains(text: pa.Array | pa.ChunkedArray, sign: str) -> bool:
    """Whether an ASCII sign is anywhere in the column, from one pass over its bytes."""
    if isinstance(text, pa.ChunkedArray):
        return any(contains(chunk, sign) for chunk in text.chunks)
    _, offsets, data = text.buffers()
    if data is None or not len(text):
        return False
    ends = memoryview(offsets).cast("q")[text.offset :]
    return ord(sign) in bytes(memoryview(data)[ends[0] : ends[len(text)]])


def cast_whole(text: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """The cells as `kind`, unless one of them is not."""
    try:
        # Each failing cell costs as much as a hundred sound ones, so a few go first.
        text.slice(0, max(8, len(text) // 500)).cast(kind)
        return text.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def as_mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def without(text: pa.Array, markers: Collection[str]) -> pa.Array:
    """The text with null in place of the markers, in their usual spellings."""
    found = pc.is_in(text, _spellings(frozenset(markers)))
    return pc.if_else(found, None, text) if found.true_count else text


@lru_cache(maxsize=16)
def _spellings(markers: frozenset[str]) -> pa.Array:
    return pa.array({*markers, *map(str.upper, markers), "NaN", "None"}, pa.large_string())


def a_third(test: Callable[[str], Any], cells: list[str]) -> bool:
    """Whether at least a third of the cells pass the test."""
    needed = math.ceil(len(cells) / 3)
    return len(list(islice(filter(test, cells), needed))) == needed


def sample(text: pa.Array, size: int) -> list[str]:
    """Filled cells from all along the column."""
    if text.null_count:
        spaced = _spaced(text, 4 * size).drop_null()
        text = spaced if len(spaced) >= size else text.drop_null()
    return _spaced(text, size).to_pylist()


def _spaced(text: pa.Array, size: int) -> pa.Array:
    return text if len(text) <= size else text.take(_positions(len(text), size))


@lru_cache(maxsize=16)
def _positions(length: int, size: int) -> pa.Array:
    return pa.array(np.arange(size) * (length - 1) // (size - 1))
