"""How columns become the terms of the plain model, in their original units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

_YEAR = pd.Timedelta(days=365.25)


@dataclass(frozen=True)
class Design:
    """What the plain model is fitted to. The weights have a mean of 1."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    offset: np.ndarray | None

    def __len__(self) -> int:
        return len(self.y)


@dataclass(frozen=True)
class Block:
    """One column's terms: a number, a date, or a dummy for each level but the first."""

    column: str
    terms: tuple[str, ...]
    levels: tuple[str | float, ...] = ()  # the reference first
    reference: str = ""
    origin: pd.Timestamp | None = None  # dates count years from here

    def values(self, column: pd.Series) -> np.ndarray:
        """A blank or an unknown level gives a row of NaN."""
        if self.origin is not None:
            return ((column - self.origin) / _YEAR).to_numpy(float)[:, None]
        if not self.levels:
            return column.to_numpy(float)[:, None]
        codes = pd.Index(self.levels).get_indexer(column)
        dummies = np.vstack([np.eye(len(self.levels))[:, 1:], np.full(len(self.terms), np.nan)])
        return dummies.T.take(codes, axis=1).T


def block_for(column: pd.Series, labels: Mapping[float, str] | None = None) -> Block:
    """`labels` gives the user's own words for the 0 and 1 of a boolean column."""
    name = str(column.name)
    if column.dtype.kind == "M":
        return Block(name, (name,), origin=column.min().normalize())
    if isinstance(column.dtype, pd.CategoricalDtype):
        seen = column.cat.categories[column.value_counts(sort=False).to_numpy() > 0]
        levels = tuple(seen if column.cat.ordered else _sorted(seen))
        return Block(name, tuple(f"{name}={level}" for level in levels[1:]), levels, levels[0])
    if labels is None:
        return Block(name, (name,))
    no, yes = labels[0.0], labels[1.0]
    if (no, yes) == ("0", "1"):
        return Block(name, (name,), (0.0, 1.0))
    return Block(name, (f"{name}={yes}",), (0.0, 1.0), no)


def _sorted(levels: pd.Index) -> pd.Index:
    """Numeric codes sort as numbers, so that 2 comes before 10."""
    numbers = pd.to_numeric(levels, errors="coerce")
    return levels.sort_values() if numbers.isna().any() else levels[numbers.argsort()]


def design_matrix(blocks: list[Block], frame: pd.DataFrame) -> np.ndarray:
    matrix = np.empty((len(frame), sum(len(block.terms) for block in blocks)), order="F")
    for block, span in zip(blocks, spans(blocks), strict=True):
        matrix[:, span] = block.values(frame[block.column])
    return matrix


def spans(blocks: list[Block]) -> list[slice]:
    """Where each block lies in the design matrix."""
    ends = np.cumsum([len(block.terms) for block in blocks])
    return [slice(end - len(block.terms), end) for block, end in zip(blocks, ends, strict=True)]
