"""Matching the key cells of two tables that may spell them differently."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.sources.cells.dates import is_date
from foldwise.sources.cells.labels import Levels
from foldwise.sources.cells.text import (
    MARKERS,
    as_text,
    cell_text,
    distinct,
    fold,
    sample,
    spread,
    tidy,
)
from foldwise.sources.learning import column_spec, typed_column


@dataclass(frozen=True)
class Side:
    frame: pd.DataFrame
    source: str
    recipe: Recipe

    def spec(self, column: str) -> ColumnSpec:
        return column_spec(self.recipe, column, self.source)

    def typed(self, column: str, kind: str | None) -> np.ndarray:
        return typed_column(self.frame, column, self.spec(column), kind)


@dataclass(frozen=True)
class Keys:
    """Each row's key as a number shared by both tables; -1 where it can match nothing."""

    main: np.ndarray
    other: np.ndarray
    blank: np.ndarray  # main rows with a blank in a key


def match_keys(main: Side, other: Side, pairs: Mapping[str, str]) -> Keys:
    size = len(main.frame)
    joint = np.zeros(size + len(other.frame), np.int64)
    blank = np.zeros(size, bool)
    for own, theirs in pairs.items():
        match = _match_dates if _holds_dates(other, theirs) else _match_labels
        keys = match(main, own, other, theirs)
        codes = np.r_[keys.main, keys.other].astype(np.int64)
        usable = (joint >= 0) & (codes >= 0)
        joint = np.where(usable, pd.factorize(joint * (codes.max() + 1) + codes)[0], -1)
        blank |= keys.blank
    return Keys(joint[:size], joint[size:], blank)


def _holds_dates(side: Side, column: str) -> bool:
    cells, declared = side.frame[column], side.spec(column).type
    if declared or cells.dtype.kind != "O":
        return declared == "date" or cells.dtype.kind == "M"
    words = [cell for cell in sample(as_text(cells), 20) if fold(cell) not in MARKERS]
    return bool(words) and all(is_date(word) and not word.isdigit() for word in words)


def _match_dates(main: Side, own: str, other: Side, theirs: str) -> Keys:
    ours = main.typed(own, "date")
    codes = pd.factorize(np.r_[ours, other.typed(theirs, "date")])[0]
    return Keys(codes[: len(ours)], codes[len(ours) :], np.isnat(ours))


def _match_labels(main: Side, own: str, other: Side, theirs: str) -> Keys:
    """The source's keys are the levels. Ours are looked up in them, as a scored category is."""
    codes, cells = distinct(pc.utf8_trim_whitespace(as_text(other.frame[theirs])))
    markers = _markers(other.spec(theirs))
    labels = [None if fold(cell) in markers else tidy(cell) for cell in cells]
    known = {label: at for at, label in enumerate(dict.fromkeys(filter(None, labels)))}
    levels = Levels(list(known), from_numbers=other.frame[theirs].dtype.kind in "iuf")
    their_keys = spread([known[label] if label else -1 for label in labels], codes, -1, np.int64)

    codes, cells = distinct(as_text(main.frame[own]))
    markers = _markers(main.spec(own))
    blank = [fold(cell) in markers for cell in cells]
    found = (
        None if empty else levels.position(cell) for cell, empty in zip(cells, blank, strict=True)
    )
    our_keys = spread([-1 if at is None else at for at in found], codes, -1, np.int64)
    return Keys(our_keys, their_keys, spread(blank, codes, True, bool))


def _markers(spec: ColumnSpec) -> frozenset[str]:
    return MARKERS | {fold(cell_text(code) or "") for code in spec.missing}
