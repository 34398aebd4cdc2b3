"""What the readers share: column names, and columns made from Python values."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.cells.text import cell_text, tidy
from foldwise.sources.limits import MAX_NESTING, check_cells, check_columns

_INT64 = range(-(2**63), 2**63)
_BITS = {b"\0": False, b"\1": True, None: None}  # MySQL's bit(1)


def distinct_names(names: Iterable[object]) -> list[str]:
    """Tidy names; a blank one is named by its position, and a repeat gains a number."""
    tidied = [tidy(cell_text(name) or "") or f"unnamed_{at}" for at, name in enumerate(names)]
    taken, seen = set(tidied), Counter[str]()
    for at, name in enumerate(tidied):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            tidied[at] = f"{name}_{seen[name]}"
            taken.add(tidied[at])
    return tidied


def column_of(values: Sequence[Any]) -> Any:
    """An array of the values' common type; of objects only where they really are mixed."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {list, dict, tuple}:
        values = [_as_json(x) if isinstance(x, list | dict | tuple) else x for x in values]
        kinds = kinds - {list, dict, tuple} | {str}
    if kinds == {int} and all(x is None or x in _INT64 for x in values):
        return pd.array(values, dtype="Int64")  # a float would round long identifiers
    if kinds == {bytes} and set(values) <= _BITS.keys():
        return pd.array([_BITS[x] for x in values], dtype="boolean")
    if kinds == {bool}:
        return pd.array(values, dtype="boolean")
    if float in kinds and kinds <= {int, float}:
        return np.array(values, dtype="float64")
    if kinds and all(issubclass(kind, date) for kind in kinds):
        return pd.to_datetime(values, utc=True).tz_localize(None).as_unit("us").array
    if not any(issubclass(kind, float | bool | Decimal) for kind in kinds):
        text = pd.array(values if kinds == {str} else list(map(cell_text, values)), dtype="str")
        check_cells(text.__arrow_array__())
        return text
    return pd.array(values, dtype=object)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def frame_of(names: Sequence[object], columns: Iterable[Sequence[Any]], rows: Any) -> pd.DataFrame:
    check_columns(len(names))
    arrays = zip(distinct_names(names), map(column_of, columns), strict=True)
    return pd.DataFrame(dict(arrays), index=rows)


def flattened(record: Mapping[str, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    """Nested objects as dotted names."""
    if depth > MAX_NESTING:
        raise too_deep()
    flat: dict[str, Any] = {}
    for key, value in record.items():
        inner = flattened(value, f"{prefix}{key}.", depth + 1) if isinstance(value, dict) else None
        if inner is None and f"{prefix}{key}" not in flat:
            flat[f"{prefix}{key}"] = value
        elif inner is None or not flat.keys().isdisjoint(inner):
            raise FoldwiseError(f"a nested and a dotted key clash at '{prefix}{key}'. Rename one.")
        else:
            flat |= inner
    return flat


def too_deep() -> FoldwiseError:
    return FoldwiseError(f"objects are nested more than {MAX_NESTING} deep, which is the limit.")


def numbered(frame: pd.DataFrame, before: int = 0) -> pd.DataFrame:
    """With tidy names, and rows counted from 1."""
    check_columns(frame.shape[1])
    frame = frame.set_axis(distinct_names(frame.columns), axis="columns")
    return frame.set_axis(pd.RangeIndex(before + 1, before + 1 + len(frame)))
