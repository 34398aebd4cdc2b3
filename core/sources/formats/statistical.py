"""SPSS, Stata and SAS files, with their value labels and declared missing codes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.sources.cells.text import cell_text
from foldwise.sources.formats import Reading
from foldwise.sources.formats.frames import column_of, numbered

_READERS = {"spss": "read_sav", "stata": "read_dta", "sas": "read_sas7bdat", "xport": "read_xport"}
_MOST_UNLABELLED = 10


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    pyreadstat = import_extra("pyreadstat", "formats")
    reader = getattr(pyreadstat, _READERS[reading.format])
    try:
        # Declared missing codes become blanks here, since `user_missing` is off.
        frame, meta = reader(str(reading.path), encoding=reading.spec.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise FoldwiseError(
            f"it cannot be read as {reading.format}: {error}. Check format and encoding."
        ) from None
    for name in frame.columns:
        if frame[name].dtype == object:
            frame[name] = column_of([None if pd.isna(x) else x for x in frame[name]])
        if frame[name].dtype == "str":
            frame[name] = frame[name].replace("", None)
        if reading.spec.labels and (labels := meta.variable_value_labels.get(name)):
            frame[name] = _labelled(
                frame[name], labels, meta.variable_measure.get(name) == "ordinal"
            )
    yield numbered(frame)


def _labelled(cells: pd.Series, labels: dict[Any, str], ordered: bool) -> pd.Series:
    """A measurement that has a label on a value or two, such as 0 "none", stays a number."""
    codes = np.sort(cells.dropna().unique().tolist()).tolist()
    unlabelled = sum(code not in labels for code in codes)
    if cells.dtype.kind in "iuf" and unlabelled > min(_MOST_UNLABELLED, len(codes) - unlabelled):
        return cells
    names = {code: labels.get(code) or cell_text(code) for code in codes}
    levels = pd.Index(list(dict.fromkeys(names.values())), dtype="str")
    return cells.map(names).astype(pd.CategoricalDtype(levels, ordered))
