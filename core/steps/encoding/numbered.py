"""One number for each level: its rank, or the user's own."""

import re
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.levels import count_levels, distinct
from foldwise.steps.wording import quoted

# YAML reads these words as booleans when they stand as keys.
_BOOLEANS = {"yes": 1.0, "on": 1.0, "true": 1.0, "no": 0.0, "off": 0.0, "false": 0.0}
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]\d+)?")


class _Numbered(Encoder):
    """A blank or new level is a gap for trees, and otherwise the training mean with a flag."""

    gaps: bool

    def numbers(self, column: pd.Categorical, labels: list[Any]) -> dict[Any, float]:
        raise NotImplementedError

    def number(self, label: Any) -> float:
        return self.numbers_.get(label, np.nan)

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        counts = count_levels(column)
        blank = counts.pop(None, 0)
        self.numbers_ = self.numbers(column, list(counts))
        codes = [self.number(label) for label in counts]
        self.mean_ = float(np.average(codes, weights=list(counts.values()))) if counts else 0.0
        self.flagged_ = bool(blank and counts and not self.gaps)
        return self

    def transform(self, column: Any) -> np.ndarray:
        labels, places = distinct(column)
        table = np.array([self.number(label) for label in labels], float)
        if self.gaps:
            return table[places][:, None]
        unknown = np.isnan(table)
        codes = np.where(unknown, self.mean_, table)[places]
        return np.array([codes, unknown[places]]).T if self.flagged_ else codes[:, None]

    def names(self, column: str) -> list[str]:
        return [column, f"{column}:no code"][: 1 + self.flagged_]

    def learned(self) -> pd.DataFrame:
        levels = [str(label) for label in self.numbers_]
        return pd.DataFrame({"level": levels, "code": list(self.numbers_.values())})


class Ordinal(_Numbered):
    """0, 1, 2, ... in the declared order, else in sorted order."""

    def __init__(self, gaps: bool = False) -> None:
        self.gaps = gaps

    def numbers(self, column: pd.Categorical, labels: list[Any]) -> dict[Any, float]:
        order = column.categories.tolist() if column.ordered else labels
        return {label: float(rank) for rank, label in enumerate(order)}


class Map(_Numbered):
    def __init__(self, values: dict[Any, float] | None = None, gaps: bool = False) -> None:
        self.values = values
        self.gaps = gaps

    def numbers(self, column: pd.Categorical, labels: list[Any]) -> dict[Any, float]:
        given = self.values or {}
        self.loose_ = {_loosely(label): value for label, value in given.items()}
        if unmapped := [label for label in labels if _loosely(label) not in self.loose_]:
            raise FoldwiseError(f"encode.values gives no number for {quoted(unmapped)}. Add them.")
        return given

    def number(self, label: Any) -> float:
        if label is None:
            return np.nan
        return self.numbers_.get(label, self.loose_.get(_loosely(label), np.nan))


def _loosely(label: Any) -> Any:
    """The same for a recipe's key and the cell it means: 1 and "1", true and "Yes"."""
    text = str(label).strip().casefold()
    return _BOOLEANS.get(text, float(text) if _NUMERAL.fullmatch(text) else text)
