"""Reads messages as rows."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from foldwise.sources.streams.broker import Message

_SHOWN_BYTES = 200
_MOST_COLUMNS = 10_000


class _Malformed(Exception):
    """A message that is no row."""


def to_table(messages: list[Message]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows, and the malformed messages (message, value, reason)."""
    envelopes = {m.parts[0] for m in messages if len(m.parts) == 2 and m.parts[1][:1] == b"{"}
    records, malformed = [], []
    names: dict[str, None] = {}
    for message in messages:
        try:
            record = _record(message.parts, envelopes)
            if len(names) + len(record.keys() - names.keys()) > _MOST_COLUMNS:
                raise _Malformed(f"takes the stream past {_MOST_COLUMNS:,} field names")
        except _Malformed as reason:
            shown = b" ".join(message.parts)[:_SHOWN_BYTES].decode(errors="backslashreplace")
            malformed.append((message.id, shown, str(reason)))
        else:
            records.append(record)
            names.update(dict.fromkeys(record))
    frame = pd.DataFrame({name: _column([row.get(name) for row in records]) for name in names})
    return frame, pd.DataFrame(malformed, columns=["message", "value", "reason"])


def _record(parts: tuple[bytes, ...], envelopes: set[bytes]) -> dict[str, Any]:
    if not parts:
        raise _Malformed("has no content, or was deleted before it could be stored")
    try:
        if len(parts) == 1 or (len(parts) == 2 and parts[0] in envelopes):
            return _document(parts[-1])
        texts = [part.decode() for part in parts]
    except UnicodeError:
        raise _Malformed("is not UTF-8 text") from None
    return dict(zip(texts[::2], texts[1::2], strict=True))


def _document(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(text := content.decode())
        if not isinstance(document, dict) or not document:
            raise _Malformed("is not a JSON object with fields")
        if "\\u" in text:
            json.dumps(document, ensure_ascii=False).encode()  # fails on half a surrogate pair
        return dict(_flattened(document))
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        raise _Malformed(f"is not JSON: {error}") from None


def _flattened(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _column(values: list[Any]) -> pd.Series:
    """Numbers or booleans where all are; else text, as a CSV file would have it."""
    kind = pd.api.types.infer_dtype(values)
    if kind == "boolean":
        return pd.Series(values, dtype="boolean")
    numbers = kind in ("integer", "floating", "mixed-integer-float")
    if numbers and all(abs(value) < 2**63 for value in values if isinstance(value, int)):
        return pd.Series(values, dtype="Int64" if kind == "integer" else float)
    return pd.Series([_text(value) for value in values], dtype="str")


def _text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
