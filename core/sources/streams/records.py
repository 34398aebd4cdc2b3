"""Reads messages as rows."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from types import NoneType
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from foldwise.schemas import reasons
from foldwise.sources.streams.broker import BATCH, Message

_SHOWN_BYTES = 200
_MOST_COLUMNS = 10_000
_TEXT = pa.large_string()
_ARROW_TYPES = {
    str: _TEXT,
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    NoneType: pa.null(),
}

Piece: TypeAlias = pa.Array | list[Any]  # one batch of a column


class _Malformed(Exception):
    """A message that is no row."""


def to_table(messages: Iterable[Message]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows, and the malformed messages (message, value, reason)."""
    table, remaining = _Table(), iter(messages)
    while batch := list(islice(remaining, BATCH)):
        table.add(batch)
    return table.frame(), pd.DataFrame(table.malformed, columns=["message", "value", "reason"])


class _Table:
    """Packs each batch into columns, since messages and records take ten times the memory."""

    def __init__(self) -> None:
        self.malformed: list[tuple[str, str, str]] = []
        self._pieces: dict[str, list[Piece]] = {}
        self._envelopes: set[bytes] = set()  # the lone fields that carry a JSON object
        self._n_rows = 0

    def add(self, batch: list[Message]) -> None:
        lone = (message.parts for message in batch if len(message.parts) == 2)
        self._envelopes.update(name for name, value in lone if value.startswith(b"{"))
        records = []
        for message in batch:
            try:
                records.append(self._admitted(_record(message.parts, self._envelopes)))
            except _Malformed as reason:
                shown = b" ".join(message.parts)[:_SHOWN_BYTES].decode(errors="backslashreplace")
                self.malformed.append((message.id, shown, str(reason)))
        for name, pieces in self._pieces.items():
            pieces.append(_packed([record.get(name) for record in records]))
        self._n_rows += len(records)

    def _admitted(self, record: dict[str, Any]) -> dict[str, Any]:
        if not record.keys() <= self._pieces.keys():
            new = [name for name in record if name not in self._pieces]
            if len(self._pieces) + len(new) > _MOST_COLUMNS:
                raise _Malformed(reasons.TOO_MANY_FIELDS.format(_MOST_COLUMNS))
            self._pieces |= {name: [pa.nulls(self._n_rows)] for name in new}
        return record

    def frame(self) -> pd.DataFrame:
        columns = {name: _column(self._pieces.pop(name)) for name in list(self._pieces)}
        return pd.DataFrame(columns, copy=False)


def _record(parts: tuple[bytes, ...], envelopes: set[bytes]) -> dict[str, Any]:
    if not parts:
        raise _Malformed(reasons.EMPTY_MESSAGE)
    try:
        if len(parts) == 1 or (len(parts) == 2 and parts[0] in envelopes):
            return _document(parts[-1])
        texts = [part.decode() for part in parts]
    except UnicodeError:
        raise _Malformed(reasons.MESSAGE_NOT_TEXT) from None
    return dict(zip(texts[::2], texts[1::2], strict=True))


def _document(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(text := content.decode())
        if not isinstance(document, dict) or not document:
            raise _Malformed(reasons.MESSAGE_NOT_AN_OBJECT)
        if "\\u" in text:
            json.dumps(document, ensure_ascii=False).encode()  # fails on half a surrogate pair
        return dict(_flattened(document))
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        raise _Malformed(reasons.MESSAGE_NOT_JSON.format(error)) from None


def _flattened(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _packed(values: list[Any]) -> Piece:
    """An array if the values are of one type, so that each can be had back as it was."""
    kind, *others = set(map(type, values)) - {NoneType} or [NoneType]
    if others or kind not in _ARROW_TYPES:
        return values
    try:
        return pa.array(values, _ARROW_TYPES[kind])
    except OverflowError:
        return values


def _column(pieces: list[Piece]) -> pd.Series:
    """Numbers or booleans where all are; else text, as a CSV file would have it."""
    texts = [p.cast(_TEXT) for p in pieces if isinstance(p, pa.LargeStringArray | pa.NullArray)]
    if len(texts) == len(pieces):
        return pd.Series(pa.chunked_array(texts), dtype="str")
    values = [v for p in pieces for v in (p if isinstance(p, list) else p.to_pylist())]
    kind = pd.api.types.infer_dtype(values)
    if kind == "boolean":
        return pd.Series(values, dtype="boolean")
    numbers = kind in ("integer", "floating", "mixed-integer-float")
    if numbers and all(abs(value) < 2**63 for value in values if isinstance(value, int)):
        return pd.Series(values, dtype="Int64" if kind == "integer" else float)
    return pd.Series([_text(value) for value in values], dtype="str")


def _text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
