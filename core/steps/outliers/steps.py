"""The steps that act on outliers. `rule` is for all numbers; None in `columns` exempts one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.steps.columns import Columns
from foldwise.steps.outliers.rule import Finding, Limits, Rule, beyond
from foldwise.steps.step import FEWEST_ROWS, Rank, Step, Transformer, assign


class LimitOutliers(Transformer):
    """Clips values beyond the fitted limits, or blanks them for the imputer, in every row."""

    rank = Rank.LIMIT

    def __init__(
        self, rule: Rule | None, columns: dict[str, Rule | None] | None = None, blank: bool = False
    ) -> None:
        self.rule = rule
        self.columns = columns
        self.blank = blank

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Columns:
        columns = Columns.of(X)
        findings = _findings(columns, y, self.rule, self.columns)
        self.limits_ = {name: pair for found in findings for name, pair in found.limits.items()}
        self.beyond_ = _count_beyond(columns, self.limits_)
        return self.transform(columns)

    def transform(self, X: Any) -> Columns:
        columns = Columns.of(X)
        return columns.replacing({n: self._limited(n, columns.data[n]) for n in self.limits_})

    def _limited(self, name: str, values: np.ndarray) -> np.ndarray:
        if self.blank:
            return np.where(beyond(values, self.limits_[name]), np.nan, values)
        return values.clip(*self.limits_[name])

    def learned(self) -> dict[str, pd.DataFrame]:
        return _table(self.limits_, self.beyond_, "impute" if self.blank else "clip")


class DropOutliers(Step):
    """Drops outlying training rows. Rows to be scored pass untouched."""

    rank = Rank.DROP

    def __init__(self, rule: Rule | None, columns: dict[str, Rule | None] | None = None) -> None:
        self.rule = rule
        self.columns = columns

    def fit_rows(self, rows: Rows) -> Rows:
        columns = Columns.of(rows.X)
        outlying = np.zeros(len(rows), bool)
        self.limits_: Limits = {}
        for found in _findings(columns, rows.y, self.rule, self.columns):
            self.limits_ |= found.limits
            if found.rows is not None:
                outlying |= found.rows
            else:
                for name, limits in found.limits.items():
                    outlying |= beyond(columns.data[name], limits)
        self._check_enough_left(outlying)
        if rows.y.dtype.kind != "f":
            # A class whose rows are all unusual is a pattern to learn, not an error.
            outlying &= np.isin(rows.y, pd.unique(rows.y[~outlying]))
        self.beyond_ = _count_beyond(columns, self.limits_)
        self.dropped_ = int(np.count_nonzero(outlying))
        return rows.take(np.flatnonzero(~outlying)) if self.dropped_ else rows

    def _check_enough_left(self, outlying: np.ndarray) -> None:
        left = len(outlying) - np.count_nonzero(outlying)
        if outlying.any() and left < FEWEST_ROWS:
            raise FoldwiseError(
                f"Dropping outliers leaves {left} of {len(outlying)} training rows. "
                "Clip them, loosen outliers.threshold, or drop by chosen columns only."
            )

    def transform(self, X: Any) -> Any:
        return X

    def learned(self) -> dict[str, pd.DataFrame]:
        dropped = {"outlying_rows_dropped": pd.DataFrame({"rows": [self.dropped_]})}
        return _table(self.limits_, self.beyond_, "drop") | dropped


def _findings(
    columns: Columns, y: Any, rule: Rule | None, own: dict[str, Rule | None] | None
) -> Iterator[Finding]:
    for method, names in assign(columns.measurements(), rule, own):
        yield method.find(columns, names, None if y is None else np.asarray(y))


def _count_beyond(columns: Columns, limits: Limits) -> list[int]:
    return [int(np.count_nonzero(beyond(columns.data[n], pair))) for n, pair in limits.items()]


def _table(limits: Limits, counts: list[int], action: str) -> dict[str, pd.DataFrame]:
    rows = [
        (name, action, *pair, n) for (name, pair), n in zip(limits.items(), counts, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["column", "action", "low", "high", "beyond"])
    return {"outlier_limits": table}
