"""Learning a column's type and format from its training cells and the recipe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.features import MEDIA_SUFFIXES
from foldwise.schemas.recipe import ColumnSpec
from foldwise.schemas.section import Label
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.dates import is_date, native_dates
from foldwise.sources.cells.labels import (
    BOOLEAN_WORDS,
    PADDED_CODE,
    Levels,
    category_markers,
    in_order,
    is_marker,
    usual_spellings,
)
from foldwise.sources.cells.numbers import is_sign, read_number, split_native
from foldwise.sources.cells.text import (
    MARKERS,
    VALUE_MARKERS,
    as_text,
    cell_text,
    distinct,
    fold,
    is_number,
    sample,
    tidy,
)
from foldwise.sources.column import ColumnFormat, Typed
from foldwise.sources.conventions import Ambiguous, learn_dates, learn_numbers
from foldwise.sources.habits import Habit

_FEW_LEVELS = 12
_ENOUGH_ROWS = 20
_LARGEST_EXACT = 2**53
_SENTENCE_WORDS = 4


@dataclass
class Learned:
    form: ColumnFormat
    typed: Typed
    merged: Sequence[list[str]] = ()  # spellings that became one level


def declared_type(spec: ColumnSpec) -> ColumnType | None:
    """The type that the recipe states, or that its settings leave no doubt about."""
    kinds: tuple[ColumnType, ...] = ("text", "image", "audio", "video")
    implied = next((kind for kind in kinds if getattr(spec, kind) is not None), None)
    if spec.type or implied:
        return spec.type or implied
    if spec.levels:
        return "category"
    bounds = [bound for bound in (spec.min, spec.max) if bound is not None]
    if spec.date_format or spec.day_first is not None or not all(map(is_number, bounds)):
        return "date"
    return "number" if bounds or spec.decimal else None


def stated_markers(spec: ColumnSpec) -> frozenset[str]:
    return frozenset(fold(cell_text(code) or "") for code in spec.missing)


def media_type(cells: list[str]) -> ColumnType | None:
    filled = [fold(cell) for cell in cells if fold(cell) not in VALUE_MARKERS]
    for kind in ("image", "audio", "video"):
        if filled and sum(c.endswith(MEDIA_SUFFIXES[kind]) for c in filled) >= 0.8 * len(filled):
            return kind
    return None


def learn_column(
    name: str, cells: pd.Series, spec: ColumnSpec, habit: Habit, *, levels_only: bool = False
) -> Learned:
    """With `levels_only`, words are a category however many there are, as a target needs."""
    kind = declared_type(spec)
    codes = tuple(float(code) for code in spec.missing if is_number(code))
    stated = stated_markers(spec)
    blank = ColumnFormat("number", VALUE_MARKERS | stated, codes, usual_decimal=habit.usual_decimal)
    learned = None
    if kind or not (spec.pattern or _has_own_levels(cells)):
        learned = _learn_values(name, cells, kind, spec, habit, blank)
    learned = learned or _learn_words(
        cells, kind, spec, replace(blank, markers=stated), levels_only
    )
    learned.form.limits = _limits(name, learned.form, spec)
    return learned


def _has_own_levels(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.CategoricalDtype)


def _learn_values(
    name: str,
    cells: pd.Series,
    kind: ColumnType | None,
    spec: ColumnSpec,
    habit: Habit,
    blank: ColumnFormat,
) -> Learned | None:
    """The column as numbers or dates, if that is what it holds."""
    if kind in (None, "date") and (dates := native_dates(cells)) is not None:
        return Learned(replace(blank, type="date"), Typed(dates, {}))
    if kind not in (None, "number", "date") or (kind is None and _holds_booleans(cells)):
        return None
    native, text = (None, as_text(cells)) if kind == "date" else split_native(cells)
    words = [] if text is None else [c for c in sample(text, 12) if fold(c) not in blank.markers]
    if kind is None and any(map(PADDED_CODE.fullmatch, words)) and all(map(str.isdigit, words)):
        return None
    numeric = 3 * sum(read_number(word) is not None for word in words) >= len(words)
    if kind == "number" or (kind is None and (numeric or _mostly_filled(native))):
        form = replace(blank, decimal=spec.decimal)
        if learned := _learn_numbers(name, native, text, form, habit, declared=kind is not None):
            return learned
    # Eight digits are a date only where the recipe says so.
    dated = 3 * sum(is_date(word) and not word.isdigit() for word in words) >= len(words)
    if kind == "date" or dated:
        form = replace(blank, type="date", day_first=spec.day_first, date_format=spec.date_format)
        typed, doubt = _attempt(learn_dates, name, as_text(cells), form, habit)
        read, unread = (~np.isnat(typed.values)).sum(), _unreadable(typed).sum()
        if kind == "date" or read >= max(1, 3 * unread):
            if doubt:
                raise doubt
            return Learned(form, typed)
    return None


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
    return np.logical_or.reduce([np.zeros(len(typed.values), bool), *typed.faults.values()])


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
    largest = max(
        np.fmax.reduce(typed.values, initial=0.0), -np.fmin.reduce(typed.values, initial=0.0)
    )
    sizes = np.abs(typed.values[:: max(1, len(typed.values) // 10_000)])
    if largest > 0:
        form.sizes = (float(np.min(sizes, where=sizes > 0, initial=largest)), float(largest))
    if not declared and text is not None and not _holds_numbers(typed, text, form, largest):
        return None
    if doubt:
        raise doubt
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
    if np.fmax.reduce(values[:2000] % 1, initial=0.0) > 0:
        return False
    if largest >= _LARGEST_EXACT and pc.match_substring_regex(text, r"^\s*\d{16,}\s*$").true_count:
        return True
    suspects = text.filter(pc.less(text, "1")).unique()
    return bool(pc.match_substring_regex(suspects, r"^[\s']*0\d+\s*$").true_count)


def _learn_words(
    cells: pd.Series,
    kind: ColumnType | None,
    spec: ColumnSpec,
    blank: ColumnFormat,
    levels_only: bool,
) -> Learned:
    text = as_text(cells)
    if kind is None and not levels_only and not _has_own_levels(cells):
        kind = _open_type(text)
    if kind not in (None, "category", "boolean"):
        form = replace(blank, type=kind, markers=MARKERS | blank.markers)
        return Learned(form, form.read_words(text))
    codes, found = distinct(text)
    if kind == "boolean" or (kind is None and _are_booleans(found, blank.markers, cells)):
        form = replace(blank, type="boolean", markers=VALUE_MARKERS | blank.markers)
        return Learned(form, form.read_words(text))
    counts = dict(zip(found, np.bincount(codes + 1, minlength=1)[1:].tolist(), strict=True))
    markers = category_markers({cell.strip() for cell in found}, text.null_count > 0)
    form = replace(blank, type="category", from_numbers=cells.dtype.kind in "iuf")
    form.markers = markers | blank.markers
    coded = Levels([repr(code) for code in form.codes], from_numbers=True)
    spellings = usual_spellings(
        {
            cell: count
            for cell, count in counts.items()
            if not is_marker(cell, form.markers)
            and not (form.codes and coded.position(cell) is not None)
        }
    )
    form.levels = tuple(in_order(spellings))
    if spec.levels:
        form.levels, form.ordered = _declared_levels(spec.levels, form.levels), True
        form.markers -= {*form.levels, *map(fold, form.levels)}
        form.from_numbers = all(map(is_number, spec.levels))
    elif _has_own_levels(cells) and cells.cat.ordered:
        own = (tidy(cell_text(level) or "") for level in cells.cat.categories)
        form.levels, form.ordered = tuple(dict.fromkeys(own)), True
    merged = [] if form.ordered else [group for group in spellings.values() if len(group) > 1]
    return Learned(form, Typed(form.categorical(codes, found), {}), merged)


def _declared_levels(declared: list[Label], found: Sequence[str]) -> tuple[str, ...]:
    """YAML reads yes and no as booleans, and 01 as 1; those take the data's own spelling."""
    own = Levels(found)
    labels = []
    for level in declared:
        label = tidy(cell_text(level) or "")
        at = None if isinstance(level, str) else own.position(label)
        labels.append(label if at is None else found[at])
    return tuple(dict.fromkeys(labels))


def _are_booleans(found: list[str], stated: frozenset[str], cells: pd.Series) -> bool:
    if len(found) > 50 or (_has_own_levels(cells) and cells.cat.ordered):
        return False
    # "unknown" is an answer of its own, which makes yes and no a category.
    words = set(map(fold, found)) - MARKERS - stated - {"na"}
    return bool(words) and words <= BOOLEAN_WORDS.keys()


def _open_type(text: pa.Array) -> ColumnType | None:
    """Media, text or id: the types whose values are not a closed set."""
    cells = sample(text, 200)
    if media := media_type(cells):
        return media
    if len(set(cells)) < min(_ENOUGH_ROWS, 0.9 * len(cells)) or not cells:
        return None
    filled = len(text) - text.null_count
    words = [word for cell in cells for word in re.findall(r"[^\W\d]+\S*", cell.lower())]
    sentences = len(words) >= _SENTENCE_WORDS * len(cells)
    if not sentences and len(set(cells)) < 0.9 * len(cells):
        return None
    different = len(text.unique()) - bool(text.null_count)
    if sentences:
        return "text" if different > min(0.2 * filled, 500) else None
    if filled < _ENOUGH_ROWS or different <= 0.98 * filled:
        return None
    # Titles and product names never repeat either, but their words do.
    return "text" if len(words) >= 2 * len(cells) and len(set(words)) < len(words) / 2 else "id"


def _limits(name: str, form: ColumnFormat, spec: ColumnSpec) -> dict[str, Any]:
    limits: dict[str, Any] = {}
    for key, bound in (("min", spec.min), ("max", spec.max)):
        if bound is not None:
            if form.type != ("number" if is_number(bound) else "date"):
                raise FoldwiseError(f"columns.{name}.{key} does not suit a {form.type} column.")
            limits[key] = bound if is_number(bound) else pd.Timestamp(bound).tz_localize(None)
    if spec.levels and form.type == "number" and not all(map(is_number, spec.levels)):
        raise FoldwiseError(f"columns.{name}.levels must be numbers, as the column's type is.")
    if spec.levels and form.type in ("category", "number"):
        limits["levels"] = list(form.levels if form.type == "category" else spec.levels)
    if spec.pattern:
        if form.type in ("number", "date", "boolean"):
            raise FoldwiseError(f"columns.{name}.pattern does not suit a {form.type} column.")
        limits["pattern"] = spec.pattern
    return limits | {key: True for key in ("required", "unique") if getattr(spec, key)}
