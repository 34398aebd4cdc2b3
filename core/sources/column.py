"""How one column's cells become typed values, as learned in training and stored in the model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.reasons import (
    FRACTION,
    NOT_A_BOOLEAN,
    NOT_A_DATE,
    NOT_A_NUMBER,
    TWOFOLD_DATE,
    TWOFOLD_NUMBER,
)
from foldwise.schemas.section import Label
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.dates import in_century, native_dates, parse_dates
from foldwise.sources.cells.labels import PADDED_CODE, Levels, parse_booleans, plain_value
from foldwise.sources.cells.numbers import OTHER_MARK, Numbers, parse_numbers, split_native
from foldwise.sources.cells.serials import as_serials, read_serials
from foldwise.sources.cells.text import (
    FEW_CELLS,
    MARKERS,
    as_mask,
    as_text,
    contains,
    distinct,
    fold,
    spread,
    tidy,
    without,
)
from foldwise.sources.habits import Habit

# The two readings of 1.234 are a thousandfold apart, so this much slack still tells them apart.
_SLACK = 10


class Typed(NamedTuple):
    """A column's values, and the cells that could not be read, by rule."""

    values: Any
    faults: dict[str, np.ndarray]

    def mended(self, fault: str, others: np.ndarray) -> "Typed":
        """With the values of another reading, where it has them, in the cells with this fault."""
        rows = self.faults[fault] & pd.notna(others)
        faults = {**self.faults, fault: self.faults[fault] & ~rows}
        return Typed(np.where(rows, others, self.values), faults)


@dataclass
class ColumnFormat:
    type: ColumnType
    markers: frozenset[str] = MARKERS
    codes: tuple[float, ...] = ()  # numbers that mean missing
    decimal: str | None = None
    has_marks: bool = False  # if not, the decimal mark is that of the rest of the file
    usual_decimal: str | None = None  # what the training file's delimiter suggested
    unit: str = ""
    sizes: tuple[float, float] | None = None  # the least and greatest non-zero magnitude seen
    day_first: bool | None = None
    latest_year: int | None = None  # for two-digit years
    date_format: str | None = None
    levels: tuple[str, ...] = ()
    ordered: bool = False
    from_numbers: bool = False
    checked: bool = True  # if not, the column only helps to tell rows apart
    limits: dict[str, Any] = field(default_factory=dict)
    labels: dict[Any, Label] = field(default_factory=dict)
    serials: bool = False  # in training, it held what may be a spreadsheet's counts of days

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def describe(self) -> str:
        parts = [self.type, self.unit and f"in {self.unit}", self.date_format]
        if self.decimal == "," and self.has_marks:
            parts.append("decimal comma")
        if self.day_first is not None:
            parts.append("day first" if self.day_first else "month first")
        return ", ".join(filter(None, parts))

    def read(self, cells: pd.Series, habit: Callable[[], Habit]) -> Typed:
        """New cells, which may come from a file saved in another locale."""
        if self.type == "number":
            native, text = split_native(cells)
            found = Typed(None, {}) if text is None else self._read_numbers(text, habit)
            if self.serials and text is not None and found.faults[NOT_A_NUMBER].any():
                dates = self._read_dates(text, habit).values
                found = found.mended(NOT_A_NUMBER, as_serials(dates))
            return self._check_percent(self.finish_numbers(native, found), text)
        if self.type == "date":
            if (dates := native_dates(cells)) is not None:
                return Typed(dates, {})
            text = as_text(cells)
            values, faults = self._read_dates(text, habit)
            found = Typed(in_century(values, text, self.latest_year), faults)
            return self._with_serials(found, text) if faults[NOT_A_DATE].any() else found
        return self.read_words(as_text(cells))

    def read_words(self, text: pa.Array) -> Typed:
        """Cells of the types on which the locale has no bearing."""
        if self.type == "boolean":
            values, unreadable = parse_booleans(text, self.markers)
            return Typed(values, {NOT_A_BOOLEAN: unreadable})
        if self.type == "category":
            return Typed(self.categorical(*distinct(text)), {})
        trimmed = without(pc.utf8_trim_whitespace(text), self.markers)
        if self.type == "id" and contains(trimmed, "."):
            # One blank in a column makes many programs write 101 as 101.0.
            trimmed = pc.replace_substring_regex(trimmed, r"^(\d+)\.0$", r"\1")
        return Typed(pd.array(trimmed, dtype="str"), {})

    def categorical(self, codes: np.ndarray, cells: list[str]) -> pd.Categorical:
        unseen: dict[str, int] = {}
        positions = []
        for cell in cells:
            at = -1 if self.means_missing(cell) else self._levels.position(cell)
            if at is None:
                at = unseen.setdefault(tidy(cell), len(self.levels) + len(unseen))
            positions.append(at)
        dtype = _level_dtype((*self.levels, *unseen), self.ordered) if unseen else self._dtype
        codes = spread(positions, codes, -1, np.int32)
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)

    def means_missing(self, cell: str) -> bool:
        if fold(cell) in self.markers or cell.strip() in self.markers:
            return True
        return (
            bool(self.codes) and not PADDED_CODE.fullmatch(cell) and plain_value(cell) in self.codes
        )

    def finish_numbers(self, native: np.ndarray | None, found: Typed) -> Typed:
        """Merge the numbers read from text with those that were numbers, and blank the codes."""
        values, faults = found
        if native is not None:
            values = native if values is None else np.where(np.isnan(native), values, native)
            if (infinite := np.isinf(values)).any():
                faults = {**faults, NOT_A_NUMBER: infinite | faults.get(NOT_A_NUMBER, False)}
                values = np.where(infinite, np.nan, values)
        if self.codes:
            values = np.where(np.isin(values, self.codes), np.nan, values)
        return Typed(values, faults)

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.levels, self.from_numbers)

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return _level_dtype(self.levels, self.ordered)

    def _read_numbers(self, text: pa.Array, habit: Callable[[], Habit]) -> Typed:
        def parse(mark: str) -> Numbers:
            return parse_numbers(text, mark, self.unit, self.markers, any_sign=True)

        shown = habit().decimal if len(text) > FEW_CELLS else None
        mark = shown or self.decimal or "."
        found = parse(mark)
        faults = {NOT_A_NUMBER: found.unreadable}
        if shown or not (contains(text, ".") or contains(text, ",")):
            return Typed(found.values, faults)
        other = parse(OTHER_MARK[mark]).values
        twofold = np.abs(other - found.values) > 0
        if not twofold.any():
            return Typed(found.values, faults)
        point, comma = (found.values, other) if mark == "." else (other, found.values)
        values = np.where(twofold, self._choose(point, comma, habit()), found.values)
        return Typed(values, {**faults, TWOFOLD_NUMBER: twofold & np.isnan(values)})

    def _choose(self, point: np.ndarray, comma: np.ndarray, habit: Habit) -> np.ndarray:
        """Between two readings: the file's evidence, else the training data's. NaN if neither."""
        readings = {".": point, ",": comma, None: np.full(len(point), np.nan)}
        fits = {".": self._fits(point, _SLACK), ",": self._fits(comma, _SLACK)}
        if shown := habit.decimal or (habit.file_decimal if habit.stated_decimal else None):
            return readings[shown]
        saved_alike = habit.usual_decimal and habit.usual_decimal == self.usual_decimal
        if hinted := habit.file_decimal or (self.decimal if saved_alike else None):
            if hinted == self.decimal and self.has_marks:
                return readings[hinted]
            # A mark that this column did not show in training has to give a plausible value.
            doubtful = ~fits[hinted] & fits[OTHER_MARK[hinted]]
            return np.where(doubtful, np.nan, readings[hinted])
        clash = self.decimal and habit.usual_decimal and self.decimal != habit.usual_decimal
        likely = readings[None if clash else self.decimal or habit.usual_decimal]
        return np.where(fits["."] == fits[","], likely, np.where(fits["."], point, comma))

    def _fits(self, values: np.ndarray, slack: float) -> np.ndarray:
        low, high = self.sizes or (0, np.inf)
        return (np.abs(values) >= low / slack) & (np.abs(values) <= high * slack)

    def _check_percent(self, found: Typed, text: pa.Array | None) -> Typed:
        """A spreadsheet stores 12% as 0.12, and writes 12% when it saves text."""
        values, faults = found
        signs = text is not None and contains(text, "%")
        if self.sizes is None or not (signs or self.unit == "%"):
            return found
        signed = as_mask(pc.match_substring(text, "%")) if signs else np.zeros(len(values), bool)
        if self.unit == "%":
            odd = ~signed & (np.abs(values) <= 1) & ~self._fits(values, 1.5)
            odd &= self._fits(100 * values, 1.5)
            return Typed(np.where(odd, np.nan, values), {**faults, FRACTION: odd})
        return Typed(np.where(signed & (self.sizes[1] <= 1.5), values / 100, values), faults)

    def _read_dates(self, text: pa.Array, habit: Callable[[], Habit]) -> Typed:
        def parse(day_first: bool) -> tuple[np.ndarray, np.ndarray]:
            return parse_dates(text, day_first, self.markers, self.date_format)

        if len(text) > FEW_CELLS and (known := self._order(habit())) is not None:
            values, unreadable = parse(known)
            return Typed(values, {NOT_A_DATE: unreadable})
        (first, bad_first), (second, bad_second) = parse(True), parse(False)
        differ = (first != second) & ~(np.isnat(first) & np.isnat(second))
        order = self._order(habit()) if differ.any() else True
        if order is not None:
            values, unreadable = (first, bad_first) if order else (second, bad_second)
            return Typed(values, {NOT_A_DATE: unreadable})
        twofold = differ & ~bad_first & ~bad_second
        values = np.where(twofold, np.datetime64("NaT", "us"), np.where(bad_first, second, first))
        return Typed(values, {NOT_A_DATE: bad_first & bad_second, TWOFOLD_DATE: twofold})

    def _with_serials(self, found: Typed, text: pa.Array) -> Typed:
        dates = read_serials(text, found.faults[NOT_A_DATE])
        if self.latest_year is not None:
            # Stata, SAS and R count days too, from 1960 or 1970, which would land this far back.
            dates[dates < np.datetime64(str(self.latest_year - 99))] = None
        return found.mended(NOT_A_DATE, dates)

    def _order(self, habit: Habit) -> bool | None:
        for shown in (habit.day_first, habit.file_day_first):
            if shown is not None:
                return shown
        # No locale with a decimal comma puts the month first.
        if habit.file_decimal == "," and self.usual_decimal != ",":
            return None if self.day_first is False else True
        return self.day_first


@lru_cache(maxsize=16)  # the questions of a survey share their answers
def _level_dtype(levels: tuple[str, ...], ordered: bool) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"), ordered)
