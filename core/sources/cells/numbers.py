"""Numbers as people write them: either decimal mark, grouped thousands, signs and units."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.sources.cells.text import (
    FEW_CELLS,
    as_mask,
    as_text,
    cast_whole,
    contains,
    distinct,
    fold,
    is_number,
    spread,
    without,
)

OTHER_MARK = {".": ",", ",": "."}
_LONGEST_NUMBER = 80
_CURRENCY = r"(?:[A-Z]{1,3} ?)?\$|[€£¥₹₡₲]|S/\.?|Bs\.?|EUR|USD|GBP|CHF|MXN|ARS|CLP|COP|PEN|BRL"
_CELL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(])? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d+)?(?P<minus>-)?"
    rf"(?: ?(?P<after>{_CURRENCY}|%)|(?: |(?=[a-z°º]))(?P<word>(?:[^\W\d]|°)[^\s\d)]{{0,9}}[23]?))?"
    r"(?P<close>\))?",
)
_PLAINEST = re.compile(r"-?(?!\d{1,3}[.,]\d{3}$)[0-9]{1,20}(?:([.,])[0-9]{1,20})?")
_PLAIN_SIGNS = str.maketrans("−–’．，\u00a0\u202f\u2009", "--'.,   ")
_DIGITS = {
    ".": re.compile(
        r"\d*\.?\d*|(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"
    ),
    ",": re.compile(r"\d*,?\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+(?:,\d*)?"),
}
_WELL_FORMED = {
    ".": r"^-?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$",
    ",": r"^-?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$",
}


class Number(NamedTuple):
    """A cell's value under each decimal mark; NaN where that mark cannot have written it."""

    point: float
    comma: float
    unit: str

    @property
    def mark(self) -> str | None:
        """The decimal mark, if only one is possible."""
        return "," if math.isnan(self.point) else "." if math.isnan(self.comma) else None


@dataclass
class Numbers:
    values: np.ndarray
    unreadable: np.ndarray
    foreign: np.ndarray  # readable only with the other decimal mark


def read_number(cell: str) -> Number | None:
    if plain := _PLAINEST.fullmatch(cell):
        value, mark = float(cell.replace(",", ".")), plain[1]
        return Number(math.nan if mark == "," else value, math.nan if mark == "." else value, "")
    cell = cell.strip().lstrip("'")
    if len(cell) > _LONGEST_NUMBER:
        return None
    match = _CELL.fullmatch(cell if cell.isascii() else cell.translate(_PLAIN_SIGNS))
    if match is None:
        return None
    bracketed = bool(match["open"]) or match["inner"] == "("
    negations = [bracketed, match["sign"] == "-", match["inner"] == "-", bool(match["minus"])]
    open_range = match["minus"] and match["digits"].isdigit()  # "50-" is an age class
    if bracketed != bool(match["close"]) or sum(negations) > 1 or open_range:
        return None
    sign = -1 if any(negations) else 1
    point, comma = (sign * _value(match["digits"], match["exponent"], mark) for mark in ".,")
    if math.isnan(point) and math.isnan(comma):
        return None
    return Number(point, comma, match["before"] or match["after"] or match["word"] or "")


def _value(digits: str, exponent: str | None, mark: str) -> float:
    if not _DIGITS[mark].fullmatch(digits) or (exponent and OTHER_MARK[mark] in digits):
        return math.nan
    plain = digits.replace(OTHER_MARK[mark], "").replace("'", "").replace(" ", "")
    value = float(plain.replace(",", ".") + (exponent or ""))
    return value if math.isfinite(value) else math.nan


def has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def is_sign(unit: str) -> bool:
    """Whether a unit is a currency or percent sign rather than a word."""
    return unit == "%" or re.fullmatch(_CURRENCY, unit) is not None


def _stands_for(sign: str, unit: str) -> bool:
    """A spreadsheet in another locale changes the currency sign, but not into a percent sign."""
    return is_sign(sign) and (not unit or (is_sign(unit) and "%" not in (sign, unit)))


def split_native(cells: pd.Series) -> tuple[np.ndarray | None, pa.Array | None]:
    """The cells that are numbers already, which no decimal mark may touch, and the others."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype="float64", na_value=np.nan), None
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(dtype="float64", na_value=np.nan), None
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype != "str":
        cells = cells.astype(object)
    if cells.dtype != object:
        return None, as_text(cells)
    values = cells.tolist()
    native = [float(v) if is_number(v) or isinstance(v, bool) else math.nan for v in values]
    numbers = np.array(native, dtype="float64")
    return numbers, as_text(cells if np.isnan(numbers).all() else cells.where(np.isnan(numbers)))


def parse_numbers(
    text: pa.Array, mark: str, unit: str, markers: Collection[str], any_sign: bool = False
) -> Numbers:
    """Cells may carry `unit` or none; with `any_sign`, another sign in its place."""
    if len(text) <= FEW_CELLS:
        return _parse_each(text, mark, unit, markers, any_sign)
    values, rest = _parse_bulk(text, mark, unit, markers)
    result = Numbers(values, np.zeros(len(text), bool), np.zeros(len(text), bool))
    if len(rest):
        part = _parse_each(text.take(rest), mark, unit, markers, any_sign)
        result.values = values.copy()
        result.values[rest] = part.values
        result.unreadable[rest], result.foreign[rest] = part.unreadable, part.foreign
    return result


def _parse_each(
    text: pa.Array, mark: str, unit: str, markers: Collection[str], any_sign: bool
) -> Numbers:
    codes, cells = distinct(text)
    values, unreadable, foreign = [], [], []
    for cell in cells:
        missing = fold(cell) in markers
        number = None if missing else read_number(cell)
        if (
            number
            and number.unit not in ("", unit)
            and not (any_sign and _stands_for(number.unit, unit))
        ):
            number = None
        used = number and (number.mark or mark)
        values.append(math.nan if not number else number.point if used == "." else number.comma)
        unreadable.append(not number and not missing)
        foreign.append(bool(number) and used != mark)
    return Numbers(
        spread(values, codes, math.nan, "float64"),
        spread(unreadable, codes, False, bool),
        spread(foreign, codes, False, bool),
    )


def _parse_bulk(
    text: pa.Array, mark: str, unit: str, markers: Collection[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The well-formed cells by Arrow's kernels, and the positions of those left over."""
    if unit and is_sign(unit) and len(unit) == 1:
        text = pc.utf8_trim(text, unit + " \u00a0")
    elif contains(text, " "):
        text = pc.ascii_trim(text, " ")
    grouped = contains(text, OTHER_MARK[mark])
    values = None if grouped else cast_whole(_with_points(text, mark), pa.float64())
    if values is None:
        text = without(text, markers)
        values = None if grouped else cast_whole(_with_points(text, mark), pa.float64())
    if values is None:
        formed = pc.match_substring_regex(text, _WELL_FORMED[mark])
        usable = pc.if_else(formed, text, None) if formed.false_count else text
        usable = pc.replace_substring(usable, OTHER_MARK[mark], "") if grouped else usable
        values = _with_points(usable, mark).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return _with_leftovers(values, text)


def _with_points(text: pa.Array, mark: str) -> pa.Array:
    if mark == ".":
        return text
    # Swapping one byte for another leaves the offsets valid, and is far quicker than a replace.
    validity, offsets, data = text.buffers()
    signs = np.frombuffer(data or b"", np.uint8)
    swapped = signs + (signs == ord(",")) * np.uint8(ord(".") - ord(","))
    buffers = [validity, offsets, pa.py_buffer(swapped)]
    return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)


def _with_leftovers(values: np.ndarray, text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    finite = np.isfinite(values)
    if np.count_nonzero(finite) + text.null_count == len(text):
        return values, np.empty(0, np.int64)
    return values, np.flatnonzero(~finite & as_mask(text.is_valid()))
