"""Deciding, over a whole training column, its decimal mark and the order of its dates."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.reasons import NOT_A_DATE, NOT_A_NUMBER
from foldwise.sources.cells.dates import in_century, parse_dates, short_years
from foldwise.sources.cells.numbers import OTHER_MARK, Numbers, is_sign, parse_numbers, read_number
from foldwise.sources.cells.serials import read_serials
from foldwise.sources.cells.text import as_mask, contains, sample
from foldwise.sources.column import ColumnFormat, Typed
from foldwise.sources.habits import Habit

# Up to this share, cells written the other way are typing slips. Past it the column is mixed.
_SLIPS = 0.02
# A two-digit year that lands past this is as likely a date of birth as a due date.
_FAR_FUTURE = np.datetime64("2040")
_NEARBY = np.timedelta64(20 * 365, "D")
_BESIDES_DIGITS = re.compile(r"[^\d.,-]")


class Ambiguous(FoldwiseError):
    """A column that can be read in two ways. `typed` is one of them, to judge its type by."""

    def __init__(self, message: str, typed: Typed) -> None:
        super().__init__(message)
        self.typed = typed


def learn_numbers(name: str, text: pa.Array, form: ColumnFormat, habit: Habit) -> Typed:
    """Read a training column, and set the decimal mark and unit in `form`."""
    form.unit = _unit(sample(text, 16))

    def parse(mark: str) -> Numbers:
        return parse_numbers(text, mark, form.unit, form.markers, any_sign=not form.unit)

    form.has_marks = bool(habit.decimal) or contains(text, ".") or contains(text, ",")
    declared = form.decimal is not None
    form.decimal = form.decimal or habit.decimal
    found = parse(form.decimal or ".")
    if form.decimal is None:
        return _learn_mark(name, text, form, habit, found, parse)
    if found.foreign.any():
        twofold = np.abs(parse(OTHER_MARK[form.decimal]).values - found.values) > 0
        if declared or (twofold.any() and found.foreign.mean() <= _SLIPS):
            values = np.where(found.foreign, np.nan, found.values)
            return Typed(values, {NOT_A_NUMBER: found.unreadable | found.foreign})
        if twofold.any():
            raise Ambiguous(
                f"Column '{name}' mixes decimal points and decimal commas, so "
                f"'{_first(text, twofold)}' could be read in two ways. {_set_decimal(name)}",
                _typed(found),
            )
    return _typed(found)


def _unit(cells: list[str]) -> str:
    """The commonest currency or percent sign, or a word that most of the numbers have."""
    if not _BESIDES_DIGITS.search("".join(cells)):
        return ""
    numbers = list(filter(None, map(read_number, cells)))
    for unit, count in Counter(x.unit for x in numbers if x.unit).most_common(1):
        if is_sign(unit) or 2 * count > len(numbers):
            return unit
    return ""


def _learn_mark(
    name: str,
    text: pa.Array,
    form: ColumnFormat,
    habit: Habit,
    point: Numbers,
    parse: Callable[[str], Numbers],
) -> Typed:
    """For a column in which no cell shows the decimal mark."""
    form.decimal = habit.file_decimal
    comma = parse(",") if form.has_marks else point
    twofold = np.abs(point.values - comma.values) > 0
    if not twofold.any():
        return _typed(point)
    example = _first(text, twofold)
    sign = "." if "." in example else ","
    # Semicolons go with decimal commas often enough to confirm one, but not to drop a point.
    usual = habit.usual_decimal if habit.usual_decimal in (".", sign) else None
    form.decimal = form.decimal or usual
    if not habit.stated_decimal and _looks_grouped(text, point.values, twofold):
        form.decimal = None if form.decimal == sign else OTHER_MARK[sign]
    if form.decimal is None:
        raise Ambiguous(
            f"In column '{name}', the '{sign}' of '{example}' could be a decimal mark or a "
            f"thousands separator. {_set_decimal(name)}",
            _typed(point),
        )
    return _typed(point if form.decimal == "." else comma)


def _looks_grouped(text: pa.Array, values: np.ndarray, twofold: np.ndarray) -> bool:
    """Decimals have a fixed length or a varying one; 950 beside 1.200 is neither."""
    if not (~twofold & (np.abs(values) > 0)).any():
        return False
    padded = pc.match_substring_regex(text.filter(twofold), r"0\D*$").true_count
    return bool(padded or len(np.unique(values[twofold])) >= 30)


def learn_dates(name: str, text: pa.Array, form: ColumnFormat, habit: Habit) -> Typed:
    """Read a training column, and set the order of day and month in `form`."""
    declared = form.day_first is not None or form.date_format is not None
    if form.day_first is None:
        form.day_first = habit.file_day_first if habit.day_first is None else habit.day_first
    order = form.day_first is not False
    values, unreadable = parse_dates(text, order, form.markers, form.date_format)
    typed = Typed(values, {NOT_A_DATE: unreadable})
    if declared or (form.day_first is not None and not unreadable.any()):
        return typed
    other, _ = parse_dates(text, not order, form.markers)
    foreign = unreadable & ~np.isnat(other)
    twofold = (values != other) & ~np.isnat(values) & ~np.isnat(other)
    advice = f"Set columns.{name}.day_first to true or false."
    if foreign.sum() > max(1, _SLIPS * len(text)):
        example = _first(text, foreign)
        message = f"Column '{name}' mixes day-first and month-first dates, such as '{example}'."
        raise Ambiguous(f"{message} {advice}", Typed(np.where(foreign, other, values), {}))
    if form.day_first is None and twofold.any():
        dotted = as_mask(pc.match_substring_regex(text, r"^\s*\d+\."))[twofold].all()
        if not dotted and habit.file_decimal != ",":
            example = _first(text, twofold)
            message = f"In column '{name}', '{example}' could have the day or the month first."
            raise Ambiguous(f"{message} {advice}", typed)
        form.day_first = True
    return typed


def learn_serials(text: pa.Array, form: ColumnFormat, typed: Typed) -> Typed:
    """Read a spreadsheet's counts of days. Beside written dates, they have to be near them."""
    if not np.any(typed.faults.get(NOT_A_DATE)):
        return typed
    dates = read_serials(text, typed.faults[NOT_A_DATE])
    first, last = np.fmin.reduce(typed.values), np.fmax.reduce(typed.values)
    dates[(dates < first - _NEARBY) | (dates > last + _NEARBY)] = None
    form.serials = not np.isnat(dates).all()
    return typed.mended(NOT_A_DATE, dates)


def learn_century(name: str, text: pa.Array | None, form: ColumnFormat, typed: Typed) -> Typed:
    """Settle the two-digit years, and the century that they will have in a scoring file."""
    values = typed.values
    if text is not None:
        values = in_century(values, text, form.latest_year)
    if form.latest_year is not None or np.isnat(values).all():
        return typed._replace(values=values)
    if text is not None and (far := short_years(text, values >= _FAR_FUTURE)).any():
        raise FoldwiseError(
            f"In column '{name}', '{_first(text, far)}' could be in this century or the last. "
            f"Set columns.{name}.latest_year to the latest year that its dates can have."
        )
    first, last = (pd.Timestamp(end.reduce(values)).year for end in (np.fmin, np.fmax))
    if last - first < 100:
        form.latest_year = last + (99 - (last - first)) // 2
    return typed


def _typed(found: Numbers) -> Typed:
    return Typed(found.values, {NOT_A_NUMBER: found.unreadable})


def _first(text: pa.Array, rows: np.ndarray) -> str:
    return text[int(rows.argmax())].as_py().strip()


def _set_decimal(name: str) -> str:
    return f"Set columns.{name}.decimal to point or comma."
