"""JSON and JSON Lines, with nested objects flattened into dotted names."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.reasons import NOT_JSON
from foldwise.sources.formats import Reading
from foldwise.sources.formats.decoding import encoding_of, opened
from foldwise.sources.formats.frames import flattened, frame_of, too_deep
from foldwise.sources.limits import check_columns, check_grid

_PIECE_ROWS = 50_000


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    with opened(reading.path, encoding_of(reading.path, reading.spec.encoding)) as file:
        records = _lines(file, reading) if _is_lines(file) else _document(file, reading)
        while piece := list(islice(records, _PIECE_ROWS)):
            yield records_frame(*zip(*piece, strict=True))


def records_frame(numbers: Iterable[int], records: Iterable[Any]) -> pd.DataFrame:
    flat = [flattened(_as_object(number, x)) for number, x in zip(numbers, records, strict=True)]
    names = list(dict.fromkeys(chain.from_iterable(flat)))
    check_columns(len(names))
    check_grid(len(flat), len(names))
    # Where an object is null in some records, its own name would make an empty column.
    parents = {name.rpartition(".")[0] for name in names}
    names = [x for x in names if x not in parents or any(row.get(x) is not None for row in flat)]
    return frame_of(names, ([row.get(name) for row in flat] for name in names), list(numbers))


def _as_object(number: int, record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        return {str(at): value for at, value in enumerate(record)}
    if not isinstance(record, dict):
        raise FoldwiseError(f"record {number} is a single value, not an object. Check `records`.")
    return record


def _parse(text: str, line: int = 0) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        place = line or getattr(error, "lineno", 1)
        raise FoldwiseError(
            f"line {place} is not valid JSON: {getattr(error, 'msg', error)}."
        ) from None


def _is_lines(file: TextIO) -> bool:
    lines = [line.strip() for line in islice(filter(str.strip, file), 2)]
    file.seek(0)
    if not lines:
        raise FoldwiseError("it is empty.")
    return len(lines) == 2 and lines[0][0] + lines[0][-1] in ("{}", "[]") and lines[1][0] in "{["


def _lines(file: TextIO, reading: Reading) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file, 1):
        try:
            if line.strip():
                yield number, _parse(line, number)
        except FoldwiseError as error:
            if reading.spec.ragged != "reject":
                raise FoldwiseError(
                    f"{error} Set ragged: reject to set such lines aside."
                ) from None
            reading.malformed.append((number, line[:200].strip(), NOT_JSON))


def _document(file: TextIO, reading: Reading) -> Iterator[tuple[int, Any]]:
    found = _parse(file.read())
    for key in (reading.spec.records or "").split(".") if reading.spec.records else ():
        if not isinstance(found, dict) or key not in found:
            choices = suggest(key, found) if isinstance(found, dict) else ""
            raise FoldwiseError(f"records: there is no key '{key}'. {choices}")
        found = found[key]
    records = _within(found, reading) if isinstance(found, dict) else found
    if not isinstance(records, list) or not records:
        raise FoldwiseError("it holds no list of records.")
    return enumerate(records, 1)


def _within(document: dict[str, Any], reading: Reading) -> list[Any]:
    """The records of an object: its one list of them, or one of the layouts that pandas writes."""
    values = list(document.values())
    if {"columns", "data"} <= document.keys() and all(
        isinstance(x, list) for x in document["data"]
    ):
        return [
            dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]
        ]
    if len(values) > 1 and all(isinstance(x, dict) for x in values):
        if all(key.isdecimal() for key in document):
            return values
        if all(key.isdecimal() for column in values for key in column):
            rows = dict.fromkeys(chain.from_iterable(values))
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
    flat = flattened(document)
    lists = [k for k, x in flat.items() if isinstance(x, list) and x and isinstance(x[0], dict)]
    if lists == ["schema.fields", "data"] or len(lists) == 1:
        reading.note(f"Records: '{lists[-1]}'.", f"Registros: «{lists[-1]}».")
        return flat[lists[-1]]
    if lists:
        raise FoldwiseError(f"it holds several tables. Set records. {suggest('', lists)}")
    if all(isinstance(x, list) for x in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]
