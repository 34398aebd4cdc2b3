"""Dates and times in English and Spanish spellings. A time with a zone becomes UTC."""

import re
from collections.abc import Collection
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.sources.cells.text import (
    FEW_CELLS,
    as_mask,
    cast_whole,
    distinct,
    fold,
    spread,
    without,
)

DATE = np.dtype("datetime64[us]")
_MONTH_NAMES = (
    "january jan enero ene",
    "february feb febrero",
    "march mar marzo",
    "april apr abril abr",
    "may mayo",
    "june jun junio",
    "july jul julio",
    "august aug agosto ago",
    "september sep sept septiembre setiembre set",
    "october oct octubre",
    "november nov noviembre",
    "december dec diciembre dic",
)
_MONTHS = {name: at for at, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FILLERS = re.compile(
    "de|del|of|st|nd|rd|th|º|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
    "|lunes|martes|miércoles|jueves|viernes|sábado|domingo"
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]|(?=\d{4}$))(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.? ?m\.?)? ?"
    r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
)
_DATE_NAME = re.compile(r"fecha|nacimiento|date|birth|^(d[ií]a|day|dob)$", re.IGNORECASE)
_LONGEST_DATE = 60
_FIRST_SHORT_YEAR = 69  # as in strptime: 69 is 1969, and 68 is 2068


def named_like_date(name: str) -> bool:
    return bool(_DATE_NAME.search(name))


def _read_day(cell: str, day_first: bool) -> np.datetime64 | None:
    return _read_short_day(cell, day_first) if len(cell) < _LONGEST_DATE else None


@lru_cache(maxsize=1 << 14)  # a table's columns and chunks have most of their days in common
def _read_short_day(cell: str, day_first: bool) -> np.datetime64 | None:
    parts = _parts(fold(cell).rstrip("t, "), day_first)
    try:
        return parts and np.datetime64(date(*parts), "us")
    except ValueError:
        return None


def _parts(cell: str, day_first: bool) -> tuple[int, int, int] | None:
    if match := _YEAR_FIRST.fullmatch(cell):
        return int(match[1]), int(match[3]), int(match[4])
    if match := _YEAR_LAST.fullmatch(cell):
        if match[2] == "." and len(match[4]) == 2 and len(cell) < 8:
            return None  # a version or section number, such as 1.2.10
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return _year(match[4]), int(month), int(day)
    if match := re.fullmatch(r"((?:1[89]|20)\d\d)[-/m](\d\d)", cell):
        return int(match[1]), int(match[2]), 1
    if match := re.fullmatch(r"(\d\d?)[-/]((?:1[89]|20)\d\d)", cell):
        return int(match[2]), int(match[1]), 1
    if match := re.fullmatch(r"(\d{4})[- ]?[qt]([1-4])", cell):
        return int(match[1]), 3 * int(match[2]) - 2, 1
    if (match := re.fullmatch(r"([a-z]{3,4})\.?-(\d\d)", cell)) and match[1] in _MONTHS:
        return _year(match[2]), _MONTHS[match[1]], 1  # a month, as Excel saves it
    return _named_parts(cell)


def _named_parts(cell: str) -> tuple[int, int, int] | None:
    words = [word for word in re.findall(r"[^\W\d]+", cell) if not _FILLERS.fullmatch(word)]
    if len(words) != 1 or words[0] not in _MONTHS:
        return None
    month = _MONTHS[words[0]]
    match re.findall(r"[0-9]+", cell):
        case [year] if len(year) == 4:
            return int(year), month, 1
        case [year, day] if len(year) == 4 and len(day) <= 2:
            return int(year), month, int(day)
        case [day, year] if len(day) <= 2 and len(year) in (2, 4):
            return _year(year), month, int(day)
    return None


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= _FIRST_SHORT_YEAR else 2000)


def _read_clock(cell: str) -> int | None:
    """Microseconds since midnight, UTC."""
    if not cell:
        return 0
    match = _CLOCK.fullmatch(fold(cell).lstrip("t"))
    if match is None:
        return None
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    if hour > (12 if match[4] else 24) or minute > 59 or second >= 61:
        return None
    if match[4]:
        hour = hour % 12 + (12 if match[4] == "p" else 0)
    if match[5]:
        minute -= int(match[5] + "1") * (60 * int(match[6]) + int(match[7] or 0))
    return round((3600 * hour + 60 * minute + second) * 1e6)


def _cut(cell: str) -> int:
    """Where the time of day starts."""
    colon = cell.find(":")
    return colon - 2 if colon > 2 else len(cell)


def read_date(cell: str, day_first: bool) -> np.datetime64 | None:
    cut = _cut(cell)
    day, clock = _read_day(cell[:cut], day_first), _read_clock(cell[cut:])
    if day is None or clock is None:
        return None
    return day + np.timedelta64(clock, "us")


def is_date(cell: str) -> bool:
    return read_date(cell, True) is not None or read_date(cell, False) is not None


def shown_order(cell: str) -> bool | None:
    """Whether the day comes first, if the cell can be read in one order only."""
    first, second = (read_date(cell, day_first) is not None for day_first in (True, False))
    return None if first == second else first


def native_dates(cells: pd.Series) -> np.ndarray | None:
    if cells.dtype.kind != "M":
        return None
    if isinstance(cells.dtype, np.dtype):
        return cells.to_numpy().astype(DATE)
    return pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy().astype(DATE)


def parse_dates(
    text: pa.Array, day_first: bool, markers: Collection[str], pattern: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The dates, and which cells are neither a date nor missing."""
    if len(text) <= FEW_CELLS:
        codes, cells = distinct(text)
        found = [None if fold(cell) in markers else read_date(cell, day_first) for cell in cells]
        values = spread(found, codes, None, DATE)
    else:
        values = _parse_bulk(text, day_first, markers)
    if pattern:
        cells_as_read = text.to_pandas().str.strip()
        stated = pd.to_datetime(cells_as_read, format=pattern, errors="coerce", utc=True)
        values = np.where(stated.notna(), stated.dt.tz_localize(None).to_numpy(DATE), values)
    unreadable = np.isnat(values)
    if unreadable.any():
        codes, cells = distinct(text.filter(unreadable))
        junk = spread([fold(cell) not in markers for cell in cells], codes, False, bool)
        unreadable[unreadable] = junk
    return values, unreadable


def short_years(text: pa.Array, rows: np.ndarray) -> np.ndarray:
    """Which of these rows write their year with two digits."""
    short = rows.copy()
    if rows.any():
        short[rows] = ~as_mask(pc.match_substring_regex(text.filter(rows), r"^[^:]*\d{4}"))
    return short


def in_century(values: np.ndarray, text: pa.Array, latest_year: int | None) -> np.ndarray:
    """Two-digit years placed in the hundred years that end with `latest_year`."""
    if latest_year is None:
        return values
    first, after = (np.datetime64(year - 1970, "Y") for year in (latest_year - 99, latest_year + 1))
    rows = short_years(text, (values < first) | (values >= after))
    if not rows.any():
        return values
    months = values[rows].astype("datetime64[M]")
    centuries = (latest_year - 1970 - months.astype(np.int64) // 12) // 100
    moved = values.copy()
    moved[rows] = months + (1200 * centuries).astype("timedelta64[M]") + (values[rows] - months)
    return moved


def _parse_iso(text: pa.Array) -> np.ndarray | None:
    for zone in (None, "UTC"):
        if (values := cast_whole(text, pa.timestamp("us", zone))) is not None:
            return values
    return None


def _parse_bulk(text: pa.Array, day_first: bool, markers: Collection[str]) -> np.ndarray:
    if (iso := _parse_iso(text)) is not None:
        return iso
    text = without(text, markers)
    if (iso := _parse_iso(text)) is not None:
        return iso
    if not text.null_count < len(text) or not pc.all(pc.string_is_ascii(text)).as_py():
        codes, cells = distinct(text)
        return spread([read_date(cell, day_first) for cell in cells], codes, None, DATE)
    # Instants are mostly distinct, but days and times of day repeat, so each is read once.
    values = np.full(len(text), "NaT", DATE)
    colons = pc.find_substring(text, ":")
    for colon in colons.drop_null().unique().to_pylist():
        rows = as_mask(pc.equal(colons, colon))
        part = text if rows.all() else text.filter(rows)
        values[rows] = _parse_cut(part, colon - 2 if colon > 2 else None, day_first)
    return values


def _parse_cut(text: pa.Array, cut: int | None, day_first: bool) -> np.ndarray:
    codes, cells = distinct(text if cut is None else pc.utf8_slice_codeunits(text, 0, cut))
    days = spread([_read_day(cell, day_first) for cell in cells], codes, None, DATE)
    if cut is None:
        return days
    codes, cells = distinct(pc.utf8_slice_codeunits(text, cut))
    return days + spread([_read_clock(cell) for cell in cells], codes, None, "timedelta64[us]")
