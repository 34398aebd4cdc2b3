"""Columns of words: booleans, categories, text, media paths and identifiers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.schemas.features import MEDIA_SUFFIXES
from foldwise.schemas.recipe import ColumnSpec
from foldwise.schemas.section import Label
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.labels import (
    BOOLEAN_WORDS,
    Levels,
    category_markers,
    in_order,
    usual_spellings,
)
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
from foldwise.sources.inference.learned import Learned, has_own_levels

_ENOUGH_ROWS = 20
_SENTENCE_WORDS = 4


def learn_words(
    cells: pd.Series,
    kind: ColumnType | None,
    spec: ColumnSpec,
    blank: ColumnFormat,
    levels_only: bool,
) -> Learned:
    text = as_text(cells)
    if kind is None and not levels_only and not has_own_levels(cells):
        kind = _open_type(text)
    if kind not in (None, "category", "boolean"):
        form = replace(blank, type=kind, markers=MARKERS | blank.markers)
        return Learned(form, form.read_words(text))
    codes, found = distinct(text)
    if kind == "boolean" or (kind is None and _are_booleans(found, blank.markers, cells)):
        form = replace(blank, type="boolean", markers=VALUE_MARKERS | blank.markers)
        return Learned(form, form.read_words(text))
    return _learn_levels(cells, codes, found, spec, blank)


def _learn_levels(
    cells: pd.Series, codes: np.ndarray, found: list[str], spec: ColumnSpec, blank: ColumnFormat
) -> Learned:
    counts = dict(zip(found, np.bincount(codes + 1, minlength=1)[1:].tolist(), strict=True))
    markers = category_markers({cell.strip() for cell in found}, bool((codes < 0).any()))
    form = replace(blank, type="category", from_numbers=cells.dtype.kind in "iuf")
    form.markers = markers | blank.markers
    spellings = usual_spellings({x: n for x, n in counts.items() if not form.means_missing(x)})
    form.levels = tuple(in_order(spellings))
    if spec.levels:
        form.levels, form.ordered = _declared_levels(spec.levels, form.levels), True
        form.markers -= {*form.levels, *map(fold, form.levels)}
        form.from_numbers = all(map(is_number, spec.levels))
    elif has_own_levels(cells) and cells.cat.ordered:
        own = (tidy(cell_text(level) or "") for level in cells.cat.categories)
        form.levels, form.ordered = tuple(dict.fromkeys(own)), True
    merged = [] if form.ordered else [group for group in spellings.values() if len(group) > 1]
    return Learned(form, Typed(form.categorical(codes, found), {}), merged)


def _declared_levels(declared: list[Label], found: Sequence[str]) -> tuple[str, ...]:
    """A level declared as a boolean or a number takes the data's own spelling."""
    own = Levels(found)
    labels = []
    for level in declared:
        label = tidy(cell_text(level) or "")
        at = None if isinstance(level, str) else own.position(label)
        labels.append(label if at is None else found[at])
    return tuple(dict.fromkeys(labels))


def _are_booleans(found: list[str], stated: frozenset[str], cells: pd.Series) -> bool:
    if len(found) > 50 or (has_own_levels(cells) and cells.cat.ordered):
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


def media_type(cells: list[str]) -> ColumnType | None:
    if "." not in "".join(cells):
        return None
    filled = [cell for cell in map(fold, cells) if cell not in VALUE_MARKERS]
    for kind in ("image", "audio", "video"):
        if filled and sum(c.endswith(MEDIA_SUFFIXES[kind]) for c in filled) >= 0.8 * len(filled):
            return kind
    return None
