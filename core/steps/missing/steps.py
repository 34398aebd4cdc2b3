"""The steps that fill gaps, or drop the training rows that have them."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.steps.columns import Columns, gaps_of, is_number
from foldwise.steps.missing.imputer import Imputer
from foldwise.steps.step import FEWEST_ROWS, Rank, Step, Transformer, assign


class Impute(Transformer):
    """Fills gaps by `method`, or by a column's own in `columns`. None leaves them."""

    rank = Rank.IMPUTE

    def __init__(
        self,
        method: Imputer | None = None,
        columns: dict[str, Imputer] | None = None,
        flags: bool = True,
        column_flags: dict[str, bool] | None = None,
    ) -> None:
        self.method = method
        self.columns = columns
        self.flags = flags
        self.column_flags = column_flags

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Columns:
        columns = Columns.of(X)
        self.fitted_: list[tuple[Imputer, list[str]]] = []
        for method, names in assign(columns.data, self.method, self.columns):
            if names := [name for name in names if method.takes(columns.data[name])]:
                self.fitted_.append((copy(method).fit(columns, names), names))
        gaps = self._gaps(columns)
        self.gaps_ = {name: int(np.count_nonzero(rows)) for name, rows in gaps.items()}
        self.flagged_ = [
            name
            for name, count in self.gaps_.items()
            if count < len(columns) and (self.column_flags or {}).get(name, self.flags)
        ]
        return self._filled(columns, gaps)

    def transform(self, X: Any) -> Columns:
        columns = Columns.of(X)
        return self._filled(columns, self._gaps(columns))

    def _gaps(self, columns: Columns) -> dict[str, np.ndarray]:
        masks = ((name, gaps_of(columns.data[name])) for _, names in self.fitted_ for name in names)
        return {name: rows for name, rows in masks if np.count_nonzero(rows)}

    def _filled(self, columns: Columns, gaps: dict[str, np.ndarray]) -> Columns:
        changed = {}
        for method, names in self.fitted_:
            if own := {name: gaps[name] for name in names if name in gaps}:
                for name, fills in method.fill(columns, own).items():
                    changed[name] = _with_fills(columns.data[name], gaps[name], fills)
        none = np.zeros(len(columns), bool)
        flags = {name: gaps.get(name, none) for name in self.flagged_}
        return replace(columns.replacing(changed), flags=flags)

    @property
    def keeps_span(self) -> bool:
        # A flag absorbs whatever single value fills the gaps.
        return all(
            method.one_value and name in self.flagged_
            for method, names in self.fitted_
            for name in names
            if name in self.gaps_
        )

    def learned(self) -> dict[str, pd.DataFrame]:
        if not self.fitted_:
            return {}
        tables = [m.learned().assign(method=type(m).__name__.lower()) for m, _ in self.fitted_]
        table = pd.concat(tables, ignore_index=True)
        table["gaps"] = [self.gaps_.get(name, 0) for name in table["column"]]
        table["flag"] = table["column"].isin(self.flagged_)
        return {"imputation": table}


class DropIncomplete(Step):
    """Drops training rows with a gap in these columns. Rows to be scored pass untouched."""

    rank = Rank.DROP

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def fit_rows(self, rows: Rows) -> Rows:
        data = Columns.of(rows.X).data
        incomplete = np.zeros(len(rows), bool)
        self.gaps_ = {}
        for name in (name for name in self.columns if name in data):
            gaps = gaps_of(data[name])
            incomplete |= gaps
            self.gaps_[name] = int(np.count_nonzero(gaps))
        self.dropped_ = int(np.count_nonzero(incomplete))
        if self.dropped_ and len(rows) - self.dropped_ < FEWEST_ROWS:
            worst = max(self.gaps_, key=self.gaps_.__getitem__)
            raise FoldwiseError(
                f"impute: drop leaves {len(rows) - self.dropped_} of {len(rows)} training rows; "
                f"'{worst}' is blank in {self.gaps_[worst]}. Exclude it, or fill its gaps."
            )
        return rows.take(np.flatnonzero(~incomplete)) if self.dropped_ else rows

    def transform(self, X: Any) -> Any:
        return X

    @property
    def keeps_span(self) -> bool:
        return not self.dropped_

    def learned(self) -> dict[str, pd.DataFrame]:
        counts = [*((n, rows) for n, rows in self.gaps_.items() if rows), ("(any)", self.dropped_)]
        return {"incomplete_rows_dropped": pd.DataFrame(counts, columns=["column", "rows"])}


def _with_fills(values: Any, gaps: np.ndarray, fills: Any) -> Any:
    if is_number(values):
        if np.isscalar(fills):
            return np.where(gaps, fills, values)
        filled = values.copy()
        filled[np.flatnonzero(gaps)] = fills
        return filled
    labels = pd.Index(np.atleast_1d(np.asarray(fills, object)), dtype=object)
    new = [label for label in labels.dropna().unique() if label not in values.categories]
    widened = values.add_categories(new) if new else values
    codes = widened.codes.copy()
    codes[gaps] = widened.categories.get_indexer(labels)
    return pd.Categorical.from_codes(codes, dtype=widened.dtype, validate=False)
