"""What an outlier rule provides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from foldwise.steps.columns import Columns, observed

Limits = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Finding:
    limits: Limits  # a column without limits has no entry
    rows: np.ndarray | None = None  # a mask, from a rule that judges whole rows


class Rule(BaseEstimator):
    def find(self, columns: Columns, names: list[str], y: Any) -> Finding:
        raise NotImplementedError


class RowRule(Rule):
    """Judges whole rows. A column's limits are then its range among the other rows."""

    def outlying(self, columns: Columns, names: list[str], y: Any) -> np.ndarray:
        raise NotImplementedError

    def find(self, columns: Columns, names: list[str], y: Any) -> Finding:
        rows = self.outlying(columns, names, y)
        for values in columns.numbers().values():
            kept = observed(values[~rows])
            if len(kept) and kept.min() == kept.max():
                # These rows are all the variation that a mostly constant column has.
                rows &= (values == kept[0]) | np.isnan(values)
        inside = ((name, observed(columns.data[name][~rows])) for name in names)
        return Finding({n: (float(v.min()), float(v.max())) for n, v in inside if len(v)}, rows)


def beyond(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values < limits[0]) | (values > limits[1])
