"""Cells as read: one source, and the sources joined."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.sources.cells.labels import Levels
from foldwise.sources.contract import LearnedJoin

REJECTED_COLUMNS = ["source", "row", "column", "value", "rule"]


def no_rejections() -> pd.DataFrame:
    return pd.DataFrame(columns=REJECTED_COLUMNS)


@dataclass
class Source:
    """One table's cells as read, with where each row came from."""

    name: str
    frame: pd.DataFrame
    digest: str
    notes: list[Notice] = field(default_factory=list)
    rows: np.ndarray | None = None  # each row's number in its file, as a spreadsheet shows it
    files: list[tuple[str, int]] = field(default_factory=list)  # stacked files and their sizes
    malformed: pd.DataFrame = field(default_factory=no_rejections)  # never became rows
    # The index of each key column, which every chunk of a scoring run would otherwise build anew.
    keys: dict[str, tuple[Levels, np.ndarray]] = field(default_factory=dict, repr=False)

    def places(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source (and file, if there are several) and row number at these positions."""
        numbers = positions + 1 if self.rows is None else self.rows[positions]
        if len(self.files) < 2:
            return np.full(len(positions), self.name, dtype=object), numbers
        names = np.array([f"{self.name} ({file})" for file, _ in self.files], dtype=object)
        ends = np.cumsum([size for _, size in self.files])
        return names[np.searchsorted(ends, positions, side="right")], numbers


@dataclass
class JoinReport:
    source: str
    keys: list[str]
    rows: int
    matched: int
    blank_keys: int

    @property
    def unmatched(self) -> int:
        return self.rows - self.matched

    @property
    def rate(self) -> float:
        return self.matched / self.rows if self.rows else 0.0


@dataclass
class Origin:
    """Where a joined column's cells came from."""

    source: Source
    positions: np.ndarray  # the source's row for each row of the table; -1 for none


@dataclass
class Table:
    """The main source's rows, in order, with the joined columns."""

    frame: pd.DataFrame
    digest: str
    main: Source
    joins: list[JoinReport] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    joined: list[LearnedJoin] = field(default_factory=list)
    summarised: set[str] = field(default_factory=set)  # columns that only their summaries replace
    rejected: pd.DataFrame = field(default_factory=no_rejections)  # cells of joined sources

    def source_of(self, column: str) -> Source:
        return self.origins[column].source if column in self.origins else self.main

    def places(self, column: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where a user has to look to mend these cells."""
        names, numbers = self.main.places(rows)
        if origin := self.origins.get(column):
            found = origin.positions[rows] >= 0
            names[found], numbers[found] = origin.source.places(origin.positions[rows][found])
        return names, numbers
