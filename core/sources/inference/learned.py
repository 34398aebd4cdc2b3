"""A column as training leaves it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from foldwise.sources.column import ColumnFormat, Typed


@dataclass
class Learned:
    form: ColumnFormat
    typed: Typed
    merged: Sequence[list[str]] = ()  # spellings that became one level


def has_own_levels(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.CategoricalDtype)
