"""Predictions as a file, which appears whole or not at all."""

import os
from collections.abc import Iterable
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.sources import SourceSpec
from foldwise.sources import storable, write_csv

_SUFFIXES = (".csv", ".parquet")


def check_file(path: Path, inputs: Iterable[SourceSpec]) -> None:
    """Refuse a file that is read as an input, or that holds something other than predictions."""
    if path.suffix.lower() not in _SUFFIXES:
        raise FoldwiseError(f"Cannot write {path}: name a .csv or .parquet file.")
    if any(_reads(source, path) for source in inputs):
        raise FoldwiseError(f"{path} is an input, or would be read as one. Write somewhere else.")
    if path.exists() and path.stat().st_size and not {"prediction", "problem"} <= _columns(path):
        raise FoldwiseError(
            f"{path} exists and does not hold predictions. Remove it, or write somewhere else."
        )
    path.parent.mkdir(parents=True, exist_ok=True)


def write_file(chunks: Iterable[pd.DataFrame], path: Path, draft: Path) -> None:
    (_write_csv if path.suffix.lower() == ".csv" else write_parquet)(chunks, draft)
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(path)


def write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    tables = (pa.Table.from_pandas(storable(chunk), preserve_index=False) for chunk in chunks)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_csv(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for position, chunk in enumerate(chunks):
            write_csv(chunk, file, header=position == 0)


def _reads(source: SourceSpec, path: Path) -> bool:
    location = os.path.expandvars(source.location).removeprefix("file://")
    if not location or "://" in location:
        return False
    place, path = Path(location).expanduser().resolve(), path.resolve()
    if place.is_file():
        return path.exists() and path.samefile(place)
    if "**" in location:
        return fnmatch(str(path), str(place).replace("**/", "*"))
    return path.is_relative_to(place) or path.match(str(place))


def _columns(path: Path) -> set[str]:
    try:
        if path.suffix.lower() == ".parquet":
            return set(pq.read_schema(path).names)
        return set(pd.read_csv(path, nrows=0))
    except (pa.ArrowInvalid, ValueError):
        return set()
