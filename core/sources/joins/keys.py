"""Matching the key cells of two tables that may spell them differently."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.reasons import TWOFOLD_DATE
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.sources.cells.dates import is_date
from foldwise.sources.cells.labels import Levels
from foldwise.sources.cells.text import MARKERS, as_text, distinct, fold, sample, spread, tidy
from foldwise.sources.column import ColumnFormat
from foldwise.sources.habits import Habit, habits_of
from foldwise.sources.inference.column import learn_column, stated_markers
from foldwise.sources.inference.table import column_spec
from foldwise.sources.source import Source


@dataclass(frozen=True)
class Side:
    """One of the two tables of a join."""

    frame: pd.DataFrame
    source: Source
    recipe: Recipe
    own_names: Mapping[str, str] = field(default_factory=dict)
    formats: dict[str, ColumnFormat] = field(default_factory=dict)  # filled in training

    def cells(self, column: str) -> pd.Series:
        return self.frame[self.own_names.get(column, column)]

    def spec(self, column: str) -> ColumnSpec:
        return column_spec(self.recipe, column, self.source.name)

    def typed(self, column: str, kind: str | None) -> np.ndarray:
        cells = self.cells(column)
        habit = habits_of(self.frame).get(cells.name, Habit())
        if column in self.formats:
            values, faults = self.formats[column].read(cells, lambda: habit)
            if np.any(faults.get(TWOFOLD_DATE)):
                raise FoldwiseError(f"joins: in '{column}', {TWOFOLD_DATE}. Write the year first.")
            return values
        spec = self.spec(column).model_copy(update={"type": kind} if kind else {})
        learned = learn_column(column, cells, spec, habit)
        self.formats[column] = learned.form
        return learned.typed.values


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
    cells, declared = side.cells(column), side.spec(column).type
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
    if theirs not in other.source.keys:
        other.source.keys[theirs] = _key_levels(other, theirs)
    levels, their_keys = other.source.keys[theirs]
    codes, labels = _labels(main, own)
    found = [levels.position(label) if label else None for label in labels]
    our_keys = spread([-1 if at is None else at for at in found], codes, -1, np.int64)
    return Keys(our_keys, their_keys, spread([not label for label in labels], codes, True, bool))


def _key_levels(side: Side, column: str) -> tuple[Levels, np.ndarray]:
    codes, labels = _labels(side, column)
    known = {label: at for at, label in enumerate(dict.fromkeys(filter(None, labels)))}
    levels = Levels(list(known), from_numbers=side.cells(column).dtype.kind in "iuf")
    return levels, spread([known.get(label, -1) for label in labels], codes, -1, np.int64)


def _labels(side: Side, column: str) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the distinct keys, and those keys; empty where blank."""
    codes, cells = distinct(as_text(side.cells(column)))
    markers = MARKERS | stated_markers(side.spec(column))
    return codes, ["" if fold(cell) in markers else tidy(cell) for cell in cells]
