"""A table's columns at a glance, and its duplicate rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.sources.column import ColumnFormat

_COLUMNS = [
    "column",
    "type",
    "format",
    "missing",
    "missing_share",
    "min",
    "max",
    "levels",
    "summary",
]
_TOP_LEVELS = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def profile(forms: Mapping[str, ColumnFormat], values: Mapping[str, Any]) -> pd.DataFrame:
    rows = [{"column": name, **_describe(forms[name], values[name])} for name in values]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"levels": "Int64"})


def _describe(form: ColumnFormat, values: Any) -> dict[str, Any]:
    missing = int(np.count_nonzero(pd.isna(values)))
    row = {"type": form.type, "format": form.describe(), "missing": missing, "summary": ""}
    row["missing_share"] = missing / max(len(values), 1)
    if missing == len(values):
        return row
    if form.type == "number":
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        return row | {"min": low, "max": high, "summary": f"{low:.10g} … {high:.10g}"}
    if form.type == "date":
        ends = (pd.Timestamp(end.reduce(values)) for end in (np.fmin, np.fmax))
        return row | {"summary": " … ".join(str(end).removesuffix(" 00:00:00") for end in ends)}
    if form.type == "boolean":
        return row | {"levels": 2, "summary": f"true {np.nanmean(values):.0%}"}
    if form.type == "category":
        counts = np.bincount(values.codes.astype(np.intp) + 1, minlength=1)[1:]
        top = [at for at in np.argsort(-counts, kind="stable")[:_TOP_LEVELS] if counts[at]]
        shares = (f"{_cut(values.categories[at], 30)} {counts[at] / len(values):.0%}" for at in top)
        return row | {"levels": np.count_nonzero(counts), "summary": ", ".join(shares)}
    return row | {"summary": _cut(" ".join(values[int(np.argmax(pd.notna(values)))].split()), 60)}


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def count_duplicates(columns: Iterable[Any], rows: int) -> int:
    """Rows equal to an earlier one in all these columns."""
    digest = np.zeros(rows, np.uint64)
    for at, values in enumerate(columns, 1):
        digest ^= _bits(values)
        digest *= _MIXER
        digest ^= digest >> np.uint64(29)
        # Most tables are told apart by a few columns.
        if at in (4, 16, 64) and not _repeats(digest):
            return 0
    return _repeats(digest)


def _bits(values: Any) -> np.ndarray:
    if not isinstance(values, np.ndarray):
        codes = values.codes if isinstance(values, pd.Categorical) else values.factorize()[0]
        return codes.astype(np.uint64)
    bits = np.ascontiguousarray(values).view(np.uint64)
    return bits ^ (bits >> np.uint64(32))


def _repeats(digest: np.ndarray) -> int:
    ordered = np.sort(digest)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
