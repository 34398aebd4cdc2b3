"""What a file shows about how it writes numbers and dates.

1.234 and 01/02/2024 can each be read in two ways, so other cells have to decide. Their evidence
is gathered once for a whole source and travels with its frame, so that a chunk is read as the
whole file would be.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.sources.cells.dates import shown_order
from foldwise.sources.cells.numbers import read_number, split_native
from foldwise.sources.cells.text import VALUE_MARKERS, a_third, contains, fold

_KEY = "foldwise.habits"
_VOTES = 5
_HEAD = 24
_TELLING_NUMBER = re.compile(
    r"^\D{0,6}(0[.,]|[\d' ]{4,}[.,]|[\d' ]*[.,](\d\d?(\D|$)|\d{4}|\d+[.,eE]))"
)
_YEAR_LAST = re.compile(r"\s*\d\d?[-/.] ?\d\d?[-/.]")
_TELLING_DATE = re.compile(
    r"^\s*((1[3-9]|[23]\d)[-/.] ?\d\d?|\d\d?[-/.] ?(1[3-9]|[23]\d))[-/.] ?\d\d"
)


class Habit(NamedTuple):
    """The evidence for one column, strongest first."""

    decimal: str | None = None
    day_first: bool | None = None
    file_decimal: str | None = None  # declared for the source, or agreed by its other columns
    file_day_first: bool | None = None
    usual_decimal: str | None = None  # what goes with the file's delimiter or format
    stated_decimal: bool = False


class Survey:
    """Collects the first few telling cells of each column, over any number of frames."""

    def __init__(self) -> None:
        self._marks: dict[str, list[str]] = {}
        self._orders: dict[str, list[bool]] = {}
        self._settled: set[str] = set()

    def add(self, frame: pd.DataFrame) -> None:
        for name, dtype in frame.dtypes.items():
            marks, orders = self._marks.setdefault(name, []), self._orders.setdefault(name, [])
            voting = name not in self._settled and dtype.kind == "O"
            if voting and not _vote(frame[name], marks, orders):
                self._settled.add(name)

    def habits(
        self, decimal: str | None = None, day_first: bool | None = None, usual: str | None = None
    ) -> dict[str, Habit]:
        marks = {name: _majority(votes) for name, votes in self._marks.items()}
        orders = {name: _majority(votes) for name, votes in self._orders.items()}
        shared = (
            decimal or agreed(marks.values()),
            agreed(orders.values()) if day_first is None else day_first,
            usual,
            decimal is not None,
        )
        return {name: Habit(marks[name], orders[name], *shared) for name in marks}


def _vote(cells: pd.Series, marks: list[str], orders: list[bool]) -> bool:
    """Add this column's votes, and say whether later cells could add more."""
    if (text := split_native(cells)[1]) is None:
        return True
    head = list(filter(None, text.slice(0, _HEAD).to_pylist()))
    filled = list(islice((cell for cell in head if fold(cell) not in VALUE_MARKERS), _VOTES))
    if numeric := a_third(read_number, filled):
        marks += _ballot(text, head, _TELLING_NUMBER, ".,", _shown_mark)[: _VOTES - len(marks)]
    if dated := not marks and a_third(_YEAR_LAST.match, filled):
        orders += _ballot(text, head, _TELLING_DATE, "/-.", shown_order)[: _VOTES - len(orders)]
    return (numeric or dated) and len(marks) < _VOTES and len(orders) < _VOTES


def _ballot(
    text: pa.Array,
    head: list[str],
    pattern: re.Pattern[str],
    signs: str,
    judge: Callable[[str], Any],
) -> list[Any]:
    telling = list(islice(filter(pattern.search, head), _VOTES))
    if len(telling) < _VOTES and len(text) > _HEAD and any(contains(text, x) for x in signs):
        telling = text.filter(pc.match_substring_regex(text, pattern.pattern))[:_VOTES].to_pylist()
    return [verdict for verdict in map(judge, telling) if verdict is not None]


def _shown_mark(cell: str) -> str | None:
    number = read_number(cell)
    return number.mark if number else None


def _majority(votes: list[Any]) -> Any:
    return max(votes, key=votes.count, default=None)


def agreed(verdicts: Iterable[Any]) -> Any:
    """The one verdict that all who have one share, or None."""
    found = set(verdicts) - {None}
    return found.pop() if len(found) == 1 else None


def attach(frame: pd.DataFrame, habits: Mapping[str, Habit]) -> pd.DataFrame:
    # One string, because pandas deep-copies attrs at every step and writes them to Parquet.
    frame.attrs = {_KEY: json.dumps(habits)}
    return frame


def habits_of(frame: pd.DataFrame) -> Mapping[str, Habit]:
    """The habits of the file that a frame came from, else those that its own cells show."""
    if _KEY in frame.attrs:
        return _decoded(frame.attrs[_KEY])
    survey = Survey()
    survey.add(frame)
    return survey.habits()


@lru_cache(maxsize=4)
def _decoded(text: str) -> dict[str, Habit]:
    return {name: Habit(*fields) for name, fields in json.loads(text).items()}
