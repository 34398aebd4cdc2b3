"""The contract that a model keeps: how each column is read, and what it must hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.reasons import BROKEN_RULE, REPEATED, REQUIRED
from foldwise.schemas.section import Label
from foldwise.schemas.sources import ColumnType
from foldwise.sources.cells.text import as_text, fold
from foldwise.sources.column import ColumnFormat, Typed
from foldwise.sources.habits import Habit, habits_of
from foldwise.sources.rules import Rule

if TYPE_CHECKING:
    import pandera.pandas as pa

_WIDE = 100


class Breach(NamedTuple):
    """The rows that break one rule."""

    columns: Sequence[str]
    rule: str
    rows: np.ndarray


@dataclass
class LearnedJoin:
    """What scoring needs to repeat a join on a main table with other columns and fewer rows."""

    names: dict[str, str] = field(default_factory=dict)  # the name that each column took
    formats: dict[str, ColumnFormat] = field(default_factory=dict)  # of the main table's times


@dataclass
class Contract:
    columns: dict[str, ColumnFormat]
    rules: list[str] = field(default_factory=list)
    joined: list[LearnedJoin] = field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: form.type for name, form in self.columns.items()}

    def labels(self, column: str) -> dict[Any, Label]:
        """For the target: each typed value as the user had it."""
        return self.columns[column].labels

    def apply(self, raw: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """Every row typed, with breaking cells blanked, and each row's problem if it has one."""
        found = match_columns(raw, columns)
        habits = cache(lambda: habits_of(raw))
        typed = {}
        for name in columns:

            def habit(own: str = found[name]) -> Habit:
                return self._relevant(habits().get(own, Habit()))

            typed[name] = self.columns[name].read(raw[found[name]], habit)
        values = {name: column.values for name, column in typed.items()}
        problems = np.full(len(raw), None, dtype=object)
        for breach in list(self.breaches(typed)):
            rows = np.flatnonzero(breach.rows)
            shown = shown_values(raw, [found[name] for name in breach.columns], rows)
            for row, value in zip(rows, shown, strict=True):
                problem = f"{', '.join(breach.columns)} = '{value[:60]}' ({breach.rule})"
                problems[row] = f"{problems[row]}; {problem}" if problems[row] else problem
            for name in breach.columns:
                values[name] = blanked(values[name], breach.rows)
        problem = pd.Series(problems, index=raw.index, dtype="str", name="problem")
        return typed_frame(values, raw.index), problem

    def breaches(self, typed: Mapping[str, Typed]) -> Iterator[Breach]:
        """Every failure of a single row, which is all that scoring checks."""
        sound = {}
        for name, (values, faults) in typed.items():
            failed = {
                rule: rows
                for rule, rows in faults.items()
                if self.columns[name].checked and rows.any()
            }
            if self.columns[name].limits:
                failed |= self._failed_checks(name, values, list(failed.values()))
            for rule, rows in failed.items():
                yield Breach([name], rule, rows)
                values = blanked(values, rows) if self.rules else values
            sound[name] = values
        for parsed in self._rules:
            if set(parsed.columns) <= sound.keys() and (rows := parsed.broken(sound)).any():
                yield Breach(parsed.columns, BROKEN_RULE.format(parsed.text), rows)

    def table_breaches(self, typed: Mapping[str, Typed]) -> list[Breach]:
        """The failures of single rows, and the repeats that only a whole table shows."""
        found = list(self.breaches(typed))
        for name in (name for name in typed if "unique" in self.columns[name].limits):
            cells = pd.Series(typed[name].values)
            if (rows := (cells.duplicated() & cells.notna()).to_numpy()).any():
                found.append(Breach([name], REPEATED, rows))
        return found

    def to_yaml(self) -> str:
        """The pandera schema of the typed columns."""
        from foldwise.schemas.contract import as_yaml, column_schema

        columns = {
            n: column_schema(f.type, f.limits, f.describe()) for n, f in self.columns.items()
        }
        return as_yaml(columns, self.rules)

    def _failed_checks(
        self, name: str, values: Any, unreadable: list[np.ndarray]
    ) -> dict[str, np.ndarray]:
        filled = np.asarray(pd.notna(values))
        failed = {}
        if checks := self._checks[name]:
            cells = pd.Series(values[filled])
            for rule, check in checks.items():
                failed[rule] = filled.copy()
                failed[rule][filled] = ~check(cells).check_output.to_numpy(dtype=bool)
        if "required" in self.columns[name].limits:
            failed[REQUIRED] = ~np.logical_or.reduce([filled, *unreadable])
        return {rule: rows for rule, rows in failed.items() if rows.any()}

    @cached_property
    def _checks(self) -> dict[str, dict[str, "pa.Check"]]:
        from foldwise.schemas.contract import value_checks

        return {name: value_checks(form.limits) for name, form in self.columns.items()}

    @cached_property
    def _rules(self) -> list[Rule]:
        return [Rule(text) for text in self.rules]

    def _relevant(self, habit: Habit) -> Habit:
        """Where the training columns differed among themselves, one says nothing of another."""
        decimals, orders = self._conventions
        habit = habit._replace(file_decimal=None) if len(decimals) > 1 else habit
        return habit._replace(file_day_first=None) if len(orders) > 1 else habit

    @cached_property
    def _conventions(self) -> tuple[set[Any], set[Any]]:
        forms = self.columns.values()
        return {f.decimal for f in forms} - {None}, {f.day_first for f in forms} - {None}


def match_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> dict[str, Any]:
    """The frame's own name for each wanted column, allowing for case and spaces."""
    counts, asked = Counter(frame.columns.tolist()), set(wanted)
    spare = [own for own in counts if own not in asked]
    alike: dict[str, list[Any]] = {}
    for own in () if asked <= counts.keys() else spare:
        alike.setdefault(fold(str(own)), []).append(own)
    found = {}
    for name in wanted:
        matches = [name] if name in counts else alike.get(fold(name), [])
        if sum(counts[own] for own in matches) > 1:
            raise FoldwiseError(f"The data has column '{name}' more than once. Keep one.")
        if matches:
            found[name] = matches[0]
    if absent := [name for name in wanted if name not in found]:
        names = ", ".join(f"'{name}'" for name in absent[:10]) + (", ..." if absent[10:] else "")
        near = get_close_matches(fold(absent[0]), alike, n=1)
        hint = f"Did you mean '{alike[near[0]][0]}'?" if near else ""
        raise FoldwiseError(f"The data has no column {names}. {hint}".strip())
    return found


def shown_values(raw: pd.DataFrame, columns: Sequence[str], rows: np.ndarray) -> list[str]:
    cells = [as_text(raw[name].iloc[rows]).fill_null("").to_pylist() for name in columns]
    return [", ".join(row) for row in zip(*cells, strict=True)]


def blanked(values: Any, rows: np.ndarray) -> Any:
    values = values.copy()
    values[rows] = None
    return values


def typed_frame(values: Mapping[str, Any], index: pd.Index) -> pd.DataFrame:
    # A wide frame is quicker to use as one block; a long one is not worth copying.
    return pd.DataFrame(values, index=index, copy=len(values) > _WIDE)
