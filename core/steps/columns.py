"""What the steps hand to each other: arrays that share memory with the typed frame."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

_MANY_COLUMNS = 64
_FEW_ROWS = 4_000  # a column of these is copied as quickly as pandas makes a Series of it


@dataclass(frozen=True)
class Columns:
    """Named columns: NumPy numbers or dates, a Categorical, or a pandas array of strings.

    A step replaces the columns it changes and never writes into one, so the rest are not copied.
    """

    data: dict[str, Any]
    n_rows: int
    flags: dict[str, np.ndarray] = field(default_factory=dict)  # where a column was filled

    @classmethod
    def of(cls, X: "pd.DataFrame | Columns") -> "Columns":
        if isinstance(X, Columns):
            return X
        if X.shape[1] < _MANY_COLUMNS or len(X) > _FEW_ROWS:
            return cls({str(name): _array_of(series) for name, series in X.items()}, len(X))
        # All the numbers at once: a view where pandas keeps them together, and else a copy.
        floats = X.loc[:, (X.dtypes == np.float64).to_numpy()]
        arrays = dict(zip(floats.columns.tolist(), floats.to_numpy().T, strict=True))
        names = X.columns.tolist()
        return cls({str(n): arrays[n] if n in arrays else _array_of(X[n]) for n in names}, len(X))

    def __len__(self) -> int:
        return self.n_rows

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in self.data.values())

    def numbers(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in self.data.items() if is_number(values)}

    def measurements(self) -> dict[str, np.ndarray]:
        """The numbers, without the 0/1 columns."""
        return {name: values for name, values in self.numbers().items() if not is_indicator(values)}

    def categories(self) -> dict[str, pd.Categorical]:
        return {name: values for name, values in self.data.items() if is_category(values)}

    def replacing(self, changed: dict[str, Any]) -> Self:
        return replace(self, data=self.data | changed)

    def take(self, positions: np.ndarray) -> "Columns":
        data = {name: values[positions] for name, values in self.data.items()}
        flags = {name: values[positions] for name, values in self.flags.items()}
        return Columns(data, len(positions), flags)


class Block(NamedTuple):
    """The features that one encoder made of one column."""

    column: str
    names: list[str]
    values: Any  # a 2-D array, a sparse matrix, or a Categorical for LightGBM to split natively
    scaled: bool
    # Training rows as new rows would be coded, where cross-fitting makes `values` differ.
    as_new: Callable[[], np.ndarray] | None = None


@dataclass(frozen=True)
class Blocks:
    blocks: list[Block]
    n_rows: int

    def __len__(self) -> int:
        return self.n_rows

    @property
    def nbytes(self) -> int:
        arrays = (b.values.data if sparse.issparse(b.values) else b.values for b in self.blocks)
        return sum(array.nbytes for array in arrays)


def _array_of(series: pd.Series) -> Any:
    values = series.values
    return series.to_numpy(float, na_value=np.nan) if values.dtype.kind in "biu" else values


def is_number(values: Any) -> bool:
    return values.dtype.kind == "f"


def is_date(values: Any) -> bool:
    return values.dtype.kind == "M"


def is_category(values: Any) -> bool:
    return isinstance(values, pd.Categorical)


def gaps_of(values: Any) -> np.ndarray:
    if is_number(values):
        return np.isnan(values)
    return values.codes < 0 if is_category(values) else pd.isna(values)


def observed(values: np.ndarray) -> np.ndarray:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def is_indicator(values: np.ndarray) -> bool:
    """Whether only 0, 1 and gaps occur. The first rows settle it for most columns."""
    return not any(
        ((part != 0) & (part != 1) & (part == part)).any() for part in (values[:32], values)
    )
