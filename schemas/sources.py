"""Where the data is, how it is joined, and what its columns must hold."""

import re
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from foldwise.schemas.section import Label, Many, Section

ColumnType = Literal[
    "number", "category", "boolean", "date", "text", "image", "audio", "video", "id"
]
_MARKS = {"point": ".", "comma": ","}
DecimalMark = Annotated[
    Literal[".", ",", "point", "comma"], AfterValidator(lambda mark: _MARKS.get(mark, mark))
]
Policy = Literal["reject", "blank", "stop"]
Summary = Literal["count", "mean", "min", "max", "sum", "last"]

_SQLITE = "sqlite:///"
# What two exports of one table are likely to share, whatever the locale they were saved in.
_LAYOUT_KEYS = {"format", "sheet", "names", "quote", "replace", "records", "labels"}


class SourceSpec(Section):
    """One table. Whatever is left out is worked out from the data."""

    path: str | None = None
    """A file, folder, glob or URL."""
    url: str | None = None
    """A database, broker or file URL. `${VARIABLE}` and `${secret:block}` hide credentials."""
    query: str | None = None
    """The SQL query to run; it may only read."""
    table: str | None = None
    """A database table to read whole."""
    stream: str | None = None
    """A Redis stream or Kafka topic."""
    group: str | None = None
    """The stream's consumer group."""
    client: dict[str, str] = {}
    """Kafka client settings."""
    storage: dict[str, Any] = {}
    """Options for the fsspec file system, such as keys or headers."""
    format: str | None = None
    """csv, excel, parquet, feather, json, spss, stata, sas, xport or arff. Default: by suffix."""
    member: str | None = None
    """The file, or glob, to read from a zip archive."""
    sheet: str | None = None
    """The sheet's name or, where no sheet has that name, its position from 1."""
    records: str | None = None
    """The dotted path of the list of records inside a JSON object."""
    labels: bool = True
    """Whether SPSS and Stata value labels replace their codes."""
    encoding: str | None = None
    """Default: UTF-8, UTF-16 or Windows-1252, whichever fits."""
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """One character. A space stands for any run of white space."""
    quote: Annotated[str, Field(max_length=1)] = '"'
    """The character that encloses cells; empty for none."""
    header: bool | PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    """The row, or rows, with the column names, counted from 1; false for none."""
    first_row: PositiveInt | None = None
    """The first row of data, counted from 1."""
    last_row: PositiveInt | None = None
    """The last row of data, counted from 1."""
    names: list[str] | None = None
    """Column names to use instead of the file's."""
    ragged: Literal["stop", "pad", "reject"] = "stop"
    """For a line with too few or too many cells: stop, pad it with blanks, or set it aside."""
    replace: dict[str, str] = {}
    """Text to replace in each line before it is split, to repair a malformed export."""
    decimal: DecimalMark | None = None
    """The decimal mark of every column."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February, in every column."""
    missing: Many[Label] = []
    """Codes that mean missing in every column."""
    keep_blank_rows: bool = False
    """Whether a line of bare separators is a row of missing values, as it is when scoring."""
    keep_totals: bool = False
    """Keep rows that are the sum of the others."""
    max_expanded_mb: PositiveInt | None = None
    """How large a compressed file may become."""

    @field_validator("delimiter", mode="before")
    @classmethod
    def _spell_out_delimiter(cls, value: Any) -> Any:
        names = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}
        return names.get(value, value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_location(self) -> Self:
        if self.path is not None and self.url is not None:
            raise ValueError("give either path or url, not both.")
        if self.query is not None and self.table is not None:
            raise ValueError("give either query or table, not both.")
        if "" in self.replace:
            raise ValueError("replace needs some text to look for.")
        return self

    @property
    def location(self) -> str:
        """The path or URL as written; empty where a DataFrame stands for the source."""
        return self.path or self.url or ""

    @property
    def last_heading(self) -> int:
        """The last row that the settings name at the top of the table."""
        rows = self.header if isinstance(self.header, list) else [self.header or 0]
        return max(self.first_row or 0, *rows)

    def anchored(self, folder: Path) -> "SourceSpec":
        """This source with its relative paths taken from `folder`."""
        key = "path" if self.path else "url"
        scheme = _SQLITE if self.location.startswith(_SQLITE) else ""
        place = self.location.removeprefix(scheme)
        if not place or "://" in place or place.startswith(("${", "~")):
            return self
        return self.model_copy(update={key: scheme + str(folder / place)})

    def pointing_at(self, path: str) -> "SourceSpec":
        """A source for new rows at `path`, laid out like this one if it is of the same format."""
        if Path(path).absolute() == Path(self.location):
            return self
        if Path(path).suffix.lower() != Path(self.location).suffix.lower():
            return SourceSpec(path=path, keep_blank_rows=True)
        kept = self.model_dump(include=_LAYOUT_KEYS, exclude_unset=True)
        if self.header is False:
            kept["header"] = False
        if self.ragged == "pad":
            kept["ragged"] = "pad"
        return SourceSpec(path=path, keep_blank_rows=True, **kept)


class AsOfSpec(Section):
    """Match each row with the latest row of the source that is not after it."""

    time: str
    """The time column of the main table."""
    source_time: str | None = None
    """The time column of the source, where its name differs."""
    strict: bool = False
    """Whether the source's row must be strictly earlier."""
    tolerance: float | str | None = None
    """The oldest acceptable match, such as `3h` or `7D`; a number for numeric times."""


class JoinSpec(Section):
    """Brings a source's columns into the main table, whose rows all stay."""

    source: str
    keys: Many[str] | dict[str, str] = []
    """Shared key columns, or a mapping from the main table's names to the source's."""
    as_of: AsOfSpec | None = None
    aggregate: dict[str, Many[Summary]] | None = None
    """For a source with several rows a key: the summaries of each column. Rows are counted too."""
    order_by: str | None = None
    """The column that decides which row is `last`. Default: the source's order."""
    columns: Many[str] | None = None
    """The columns to bring. Default: all."""

    @field_validator("as_of", mode="before")
    @classmethod
    def _name_stands_for_time(cls, value: Any) -> Any:
        return {"time": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if not self.keys and self.as_of is None:
            raise ValueError("a join needs keys, as_of, or both.")
        if self.aggregate is not None and self.as_of and self.as_of.tolerance is not None:
            raise ValueError("aggregate sums up all earlier rows, so as_of takes no tolerance.")
        return self

    @property
    def source_time(self) -> str | None:
        """The source's column that puts its rows in order."""
        return (self.as_of.source_time or self.as_of.time) if self.as_of else self.order_by

    @property
    def key_pairs(self) -> dict[str, str]:
        """The source's name for each key of the main table."""
        return self.keys if isinstance(self.keys, dict) else {key: key for key in self.keys}


class ColumnRules(Section):
    """How one column is read, and what it must hold."""

    type: ColumnType | None = None
    """Inferred from the values when left out."""
    levels: Annotated[list[Label], Field(min_length=1)] | None = None
    """The only values allowed, in order; the first is the reference."""
    min: float | datetime | date | None = None
    max: float | datetime | date | None = None
    pattern: str | None = None
    """A regular expression that the whole value must match."""
    unique: bool = False
    required: bool = False
    """Whether a blank breaks the contract."""
    missing: Many[Label] = []
    """Codes that mean missing, besides the usual markers."""
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    latest_year: Annotated[int, Field(ge=1900, le=2200)] | None = None
    """The latest year that a two-digit year can stand for."""
    date_format: str | None = None
    """A strptime format, for dates that are not recognised."""
    on_invalid: Policy | None = None
    """Overrides `contract.on_invalid`."""

    @field_validator("pattern")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @field_validator("date_format")
    @classmethod
    def _check_date_format(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            try:
                datetime.strptime(datetime.now(UTC).strftime(pattern), pattern)
            except (ValueError, re.error):
                raise ValueError("not a strptime format, such as %d/%m/%Y") from None
        return pattern


class ContractSpec(Section):
    """What happens to rows that break the contract."""

    on_invalid: Policy = "reject"
    """Set the row aside, blank the cell, or stop the run."""
    max_invalid: Annotated[float, Field(ge=0, le=1)] | None = None
    """The share of rows with a breach past which the run stops. Default: 0.2, and over 5 rows."""
    rules: Many[str] = []
    """Conditions across columns, such as `end >= start`."""
