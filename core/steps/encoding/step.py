"""The step that turns every column into numbers."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from foldwise.steps.columns import Block, Blocks, Columns, is_category, is_date, is_number
from foldwise.steps.encoding.dates import Calendar
from foldwise.steps.encoding.encoder import Encoder, LevelEncoder
from foldwise.steps.encoding.foreign import Foreign
from foldwise.steps.levels import Levels, count_levels
from foldwise.steps.step import Rank, Transformer

_MOST_LEVELS_SHOWN = 50
_MOST_COLUMNS_SHOWN = 200


class Encode(Transformer):
    """Encodes categories by `method`, and any column by its own in `columns`.

    Dates become calendar features and numbers pass as they are.
    """

    rank = Rank.ENCODE

    def __init__(
        self, method: Encoder, columns: dict[str, Encoder] | None = None, gaps: bool = False
    ) -> None:
        self.method = method
        self.columns = columns
        self.gaps = gaps

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, offset: Any = None
    ) -> Blocks:
        columns = Columns.of(X)
        y = None if y is None else np.asarray(y)
        if offset is not None:  # a level's code is then its rate: total count over total exposure
            exposure = np.exp(offset)
            y, sample_weight = (
                y / exposure,
                exposure * (1 if sample_weight is None else sample_weight),
            )
        self.parts_: list[tuple[str, Encoder | None, list[str]]] = []
        self.levels_: dict[str, Levels] = {}
        encoded = []
        for name, values in columns.data.items():
            encoder = self._encoder(name, values)
            if encoder is None:
                self.parts_.append((name, None, [name]))
                encoded.append(values[:, None])
                continue
            values = _readable(values, encoder)
            parts = [copy(part) for part in encoder.parts(values)]
            for part in parts:
                encoded.append(part.fit_transform(values, y, sample_weight))
                self.parts_.append((name, part, part.names(name)))
            if is_category(values):
                known = (part.levels_ for part in parts if isinstance(part, LevelEncoder))
                self.levels_[name] = next(known, None) or Levels(count_levels(values))
        return self._blocks(encoded, columns)

    def _encoder(self, name: str, values: Any) -> Encoder | None:
        if self.columns and name in self.columns:
            return self.columns[name]
        if is_number(values):
            return None
        return Calendar(self.gaps) if is_date(values) else self.method

    def transform(self, X: Any) -> Blocks:
        columns = Columns.of(X)
        encoded = [
            columns.data[name][:, None]
            if part is None
            else part.transform(_readable(columns.data[name], part))
            for name, part, _ in self.parts_
        ]
        return self._blocks(encoded, columns)

    def _blocks(self, encoded: list[Any], columns: Columns) -> Blocks:
        blocks = [
            Block(name, names, values, part is None or part.scaled, _as_new(part, columns, name))
            for (name, part, names), values in zip(self.parts_, encoded, strict=True)
            if names
        ]
        for name, flag in columns.flags.items():
            blocks.append(Block(name, [f"{name}:missing"], flag[:, None], False))
        # Estimators refuse a matrix without columns, which one-level categories would leave.
        constant = [] if blocks else [Block("", ["(constant)"], np.zeros((len(columns), 1)), False)]
        return Blocks(blocks + constant, len(columns))

    def unseen(self, X: pd.DataFrame) -> dict[str, int]:
        """Per column that has any, the rows whose level the training rows lacked."""
        counts = {
            name: levels.count_unseen(pd.Categorical(X[name]))
            for name, levels in self.levels_.items()
            if name in X
        }
        return {name: count for name, count in counts.items() if count}

    @property
    def keeps_span(self) -> bool:
        return all(part is None or part.keeps_span for _, part, _ in self.parts_)

    def learned(self) -> dict[str, pd.DataFrame]:
        parts = [(name, part, names) for name, part, names in self.parts_ if part is not None]
        summary = [(name, _method_name(part), len(names)) for name, part, names in parts]
        details = [
            _largest(table).assign(column=name, method=_method_name(part))
            for name, part, _ in parts[:_MOST_COLUMNS_SHOWN]
            if (table := part.learned()) is not None
        ]
        tables = {"encoding": pd.DataFrame(summary, columns=["column", "method", "features"])}
        if details:
            table = pd.concat(details, ignore_index=True)
            tables["levels"] = table.set_index(["column", "method"]).reset_index()
        return tables if parts else {}


def _readable(values: Any, encoder: Encoder) -> Any:
    """Category encoders take any column, by its distinct values."""
    if is_category(values) or isinstance(encoder, Calendar | Foreign):
        return values
    return pd.Categorical(values)


def _as_new(part: Encoder | None, columns: Columns, name: str) -> Any:
    if part is None or not part.cross_fitted:
        return None
    return lambda: part.transform(_readable(columns.data[name], part))


def _method_name(encoder: Encoder) -> str:
    return type(encoder.transformer if isinstance(encoder, Foreign) else encoder).__name__


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    if "rows" in table:
        return table.nlargest(_MOST_LEVELS_SHOWN, "rows").sort_index()
    return table.head(_MOST_LEVELS_SHOWN)
