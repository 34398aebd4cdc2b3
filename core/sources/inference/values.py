"""Whether a column holds numbers or dates, and if so how it writes them."""

import re
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import ColumnSpec
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.dates import is_date, named_like_date, native_dates
from foldwise.sources.cells.labels import PADDED_CODE
from foldwise.sources.cells.numbers import has_fractions, is_sign, read_number, split_native
from foldwise.sources.cells.serials import could_be_serials
from foldwise.sources.cells.text import (
    MARKERS,
    a_third,
    as_text,
    distinct,
    fold,
    sample,
)
from foldwise.sources.column import ColumnFormat, Typed
from foldwise.sources.habits import Habit
from foldwise.sources.inference.conventions import (
    Ambiguous,
    learn_century,
    learn_dates,
    learn_numbers,
    learn_serials,
)
from foldwise.sources.inference.learned import Learned

_COMPACT_DATE = re.compile(r"(19|20)\d{6}")
_FEW_LEVELS = 12
_LARGEST_EXACT = 2**53
_ONE = pa.scalar("1", pa.large_string())


def learn_values(
    name: str,
    cells: pd.Series,
    kind: ColumnType | None,
    spec: ColumnSpec,
    habit: Habit,
    blank: ColumnFormat,
) -> Learned | None:
    """The column as numbers or dates, if that is what it holds."""
    if kind in (None, "date") and (dates := native_dates(cells)) is not None:
        form = replace(blank, type="date", latest_year=spec.latest_year)
        return Learned(form, learn_century(name, None, form, Typed(dates, {})))
    if kind not in (None, "number", "date") or (kind is None and _holds_booleans(cells)):
        return None
    if kind is None and named_like_date(name) and _are_compact_dates(cells, blank.markers):
        kind = "date"
    native, text = (None, as_text(cells)) if kind == "date" else split_native(cells)
    words = [] if text is None else [c for c in sample(text, 12) if fold(c) not in blank.markers]
    if kind is None and _are_padded_codes(words):
        return None
    if kind == "number" or (not kind and (a_third(read_number, words) or _mostly_filled(native))):
        form = replace(blank, decimal=spec.decimal)
        if learned := _learn_numbers(name, native, text, form, habit, declared=kind is not None):
            return learned
    if kind == "date" or a_third(lambda word: is_date(word) and not word.isdigit(), words):
        stated = spec.model_dump(include={"day_first", "date_format", "latest_year"})
        form = replace(blank, type="date", **stated)
        return _learn_dates(name, as_text(cells), form, habit, declared=kind is not None)
    return None


def _learn_dates(
    name: str, text: pa.Array, form: ColumnFormat, habit: Habit, declared: bool
) -> Learned | None:
    typed, doubt = _attempt(learn_dates, name, text, form, habit)
    typed = learn_serials(text, form, typed)
    read, unread = (~np.isnat(typed.values)).sum(), _unreadable(typed).sum()
    if not declared and read < max(1, 3 * unread):
        return None
    if doubt:
        raise doubt
    return Learned(form, learn_century(name, text, form, typed))


def _are_compact_dates(cells: pd.Series, markers: frozenset[str]) -> bool:
    """Such as 20240131."""
    words = [cell for cell in sample(as_text(cells), 200) if fold(cell) not in markers]
    return bool(words) and all(_COMPACT_DATE.fullmatch(word) and is_date(word) for word in words)


def _are_padded_codes(words: list[str]) -> bool:
    return all(map(str.isdigit, words)) and len(list(filter(PADDED_CODE.fullmatch, words))) > 1


def _holds_booleans(cells: pd.Series) -> bool:
    return cells.dtype.kind == "b" or (
        cells.dtype == object and pd.api.types.infer_dtype(cells) == "boolean"
    )


def _mostly_filled(native: np.ndarray | None) -> bool:
    return native is not None and np.isnan(native).mean() < 0.7


def _attempt(learn: Any, *arguments: Any) -> tuple[Typed, FoldwiseError | None]:
    """An ambiguity matters only if the column turns out to have that type."""
    try:
        return learn(*arguments), None
    except Ambiguous as doubt:
        return doubt.typed, FoldwiseError(str(doubt))


def _unreadable(typed: Typed) -> np.ndarray:
    return reduce(np.logical_or, typed.faults.values(), np.zeros(len(typed.values), bool))


def _learn_numbers(
    name: str,
    native: np.ndarray | None,
    text: pa.Array | None,
    form: ColumnFormat,
    habit: Habit,
    declared: bool,
) -> Learned | None:
    found, doubt = Typed(None, {}), None
    if text is not None:
        found, doubt = _attempt(learn_numbers, name, text, form, habit)
    typed = form.finish_numbers(native, found)
    sizes = np.abs(typed.values)
    if largest := float(np.fmax.reduce(sizes, initial=0.0)):
        sizes = sizes[:: max(1, len(sizes) // 10_000)]
        form.sizes = (float(sizes[sizes > 0].min(initial=largest)), largest)
    if not declared and text is not None and not _holds_numbers(typed, text, form, largest):
        return None
    if doubt:
        raise doubt
    if not (declared or form.unit) and named_like_date(name):
        form.serials = could_be_serials(typed.values)
    return Learned(form, typed)


def _holds_numbers(typed: Typed, text: pa.Array, form: ColumnFormat, largest: float) -> bool:
    values, junk = typed.values, _unreadable(typed)
    if _holds_codes(text, values, largest):
        return False
    if not largest and np.isnan(values).all():
        return {fold(cell) for cell in distinct(text)[1]} <= MARKERS | {"na"}
    has_word = bool(form.unit) and not is_sign(form.unit)
    if not junk.any() and not has_word:
        return True
    numbers = values[~np.isnan(values)]
    few_numbers = len(pd.unique(numbers)) <= _FEW_LEVELS
    words = len(text.filter(junk).unique())
    if few_numbers and (has_word or junk.sum() > max(words, 0.02 * len(numbers))):
        return False  # a scale such as 0, 1, 2, 3+
    return len(numbers) >= (1 if words <= 3 else 4) * junk.sum()


def _holds_codes(text: pa.Array, values: np.ndarray, largest: float) -> bool:
    """Leading zeros, or more digits than a float keeps, mean that the digits are a name."""
    if has_fractions(values[:2000]):
        return False
    if largest >= _LARGEST_EXACT and pc.match_substring_regex(text, r"^\s*\d{16,}\s*$").true_count:
        return True
    suspects = text.filter(pc.less(text, _ONE))
    if not len(suspects):
        return False
    padded = suspects.filter(pc.match_substring_regex(suspects, r"^[\s']*0\d+\s*$"))
    # One age typed as 05 does not make the ages codes.
    return len(padded) > 0.01 * len(text) or any(
        sum(map(str.isdigit, cell)) > 2 for cell in padded.to_pylist()
    )
