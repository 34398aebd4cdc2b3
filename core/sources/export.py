"""Writing tables that are safe to open in a spreadsheet, or fit for Parquet."""

from pathlib import Path
from typing import IO

import pandas as pd

from foldwise.sources.cells.text import as_text

_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"
_HARMLESS = r"\s*(?:[-+]?[\d.,]+(?:[eE][-+]?\d+)?\s*[%€$£]?|-+|\+)\s*"


def write_csv(frame: pd.DataFrame, target: str | Path | IO[str], header: bool = True) -> None:
    """Text that a spreadsheet would run as a formula gains a leading apostrophe."""
    safe = frame.copy(deep=False)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(at, _as_plain_text(frame.iloc[:, at]).array)
    names = _as_plain_text(pd.Series(frame.columns, dtype=object)).tolist()
    safe.to_csv(target, index=False, header=names if header else False)


def _as_plain_text(cells: pd.Series) -> pd.Series:
    text = pd.Series(pd.array(as_text(cells), dtype="str"))
    risky = text.str.match(_FORMULA)
    if not risky.any():
        return text
    return text.mask(risky & ~text.str.fullmatch(_HARMLESS), "'" + text)


def storable(frame: pd.DataFrame) -> pd.DataFrame:
    """With columns of mixed values as text, which Parquet can hold."""
    frame = frame.copy(deep=False)
    frame.attrs = {}
    for at, dtype in enumerate(frame.dtypes):
        if pd.api.types.is_object_dtype(dtype):
            frame.isetitem(at, pd.array(as_text(frame.iloc[:, at]), dtype="str"))
    return frame
