"""Rows that random splits isolate soonest."""

from typing import Any

import numpy as np

from foldwise.steps.columns import Columns
from foldwise.steps.design import Design
from foldwise.steps.outliers.limits import checked_share
from foldwise.steps.outliers.rule import RowRule
from foldwise.steps.sampling import shuffled

_MOST_ROWS_FITTED = 25_600  # 100 trees of 256 rows


class Isolation(RowRule):
    """The `threshold` share of rows that scikit-learn's isolation forest finds least usual."""

    def __init__(self, threshold: float = 0.01) -> None:
        self.threshold = checked_share(threshold, "isolation")

    def outlying(self, columns: Columns, names: list[str], y: Any) -> np.ndarray:
        from sklearn.ensemble import IsolationForest

        numbers = Columns({name: columns.data[name] for name in names}, len(columns))
        matrix = np.ascontiguousarray(Design(numbers).filled(numbers), np.float32)
        forest = IsolationForest(random_state=0).fit(matrix[shuffled(numbers)[:_MOST_ROWS_FITTED]])
        usual = forest.score_samples(matrix)
        return usual < np.quantile(usual, self.threshold)
