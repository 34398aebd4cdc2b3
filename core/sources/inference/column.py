"""Learning a column's type and format from its training cells and the recipe."""

from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import ColumnSpec
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.text import (
    VALUE_MARKERS,
    cell_text,
    fold,
    is_number,
)
from foldwise.sources.column import ColumnFormat
from foldwise.sources.habits import Habit
from foldwise.sources.inference.learned import Learned, has_own_levels
from foldwise.sources.inference.values import learn_values
from foldwise.sources.inference.words import learn_words


def declared_type(spec: ColumnSpec) -> ColumnType | None:
    """The type that the recipe states, or that its settings leave no doubt about."""
    if not spec.model_fields_set:
        return None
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


def learn_column(
    name: str, cells: pd.Series, spec: ColumnSpec, habit: Habit, *, levels_only: bool = False
) -> Learned:
    """With `levels_only`, words are a category however many there are, as a target needs."""
    kind = declared_type(spec)
    codes = tuple(float(code) for code in spec.missing if is_number(code))
    stated = stated_markers(spec)
    markers = VALUE_MARKERS | stated if stated else VALUE_MARKERS
    blank = ColumnFormat("number", markers, codes, usual_decimal=habit.usual_decimal)
    learned = None
    if kind or not (spec.pattern or has_own_levels(cells)):
        learned = learn_values(name, cells, kind, spec, habit, blank)
    learned = learned or learn_words(cells, kind, spec, replace(blank, markers=stated), levels_only)
    learned.form.limits = _limits(name, learned.form, spec)
    return learned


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
