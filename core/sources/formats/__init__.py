"""The file formats. To add one, write a module with a `read` function and list it here.

`read(reading)` yields pieces of the table: frames whose index is each row's number in the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice
from foldwise.schemas.sources import SourceSpec

# Format name: its module, which is imported on first use, and its suffixes.
FORMATS = {
    "csv": ("delimited", (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".psv")),
    "excel": ("spreadsheet", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    "parquet": ("columnar", (".parquet", ".pq")),
    "feather": ("columnar", (".feather", ".arrow")),
    "json": ("json_records", (".json", ".jsonl", ".ndjson")),
    "spss": ("statistical", (".sav", ".zsav")),
    "stata": ("statistical", (".dta",)),
    "sas": ("statistical", (".sas7bdat",)),
    "xport": ("statistical", (".xpt",)),
    "arff": ("arff", (".arff",)),
}


@dataclass
class Reading:
    """One file being read: what the reader needs, and what it finds out."""

    path: Path
    format: str
    spec: SourceSpec
    scratch: Path
    expected: frozenset[str] = frozenset()  # column names that the recipe mentions
    notes: list[Notice] = field(default_factory=list)
    usual_decimal: str | None = "."
    malformed: list[tuple[int, str, str]] = field(default_factory=list)  # row, text, rule

    def note(self, en: str, es: str) -> None:
        if (notice := Notice(en, es)) not in self.notes:
            self.notes.append(notice)

    def pieces(self) -> Iterator[pd.DataFrame]:
        return import_module(f"{__name__}.{FORMATS[self.format][0]}").read(self)


def known_suffixes() -> set[str]:
    return {suffix for _, suffixes in FORMATS.values() for suffix in suffixes}


def format_of(suffix: str, declared: str | None) -> str:
    """Delimited text, unless the recipe or the suffix says otherwise."""
    wanted = suffix if declared is None else f".{declared.lower()}"
    for name, (_, suffixes) in FORMATS.items():
        if wanted in suffixes or wanted == f".{name}":
            return name
    if declared is not None:
        raise FoldwiseError(f"there is no format '{declared}'. {suggest(declared, FORMATS)}")
    return "csv"
