"""Any scikit-learn transformer as the encoder of one column."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from foldwise.steps.encoding.encoder import Encoder


class Foreign(Encoder):
    """The transformer gets a Series and its output is final.

    A user's `own` gets a DataFrame of one column, as scikit-learn's do, and is then scaled.
    """

    def __init__(self, transformer: Any, own: bool = False) -> None:
        self.transformer = transformer
        self.own = own

    @property
    def scaled(self) -> bool:  # type: ignore[override]
        return self.own

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        self.fit_transform(column, y)
        return self

    def fit_transform(self, column: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self.transformer_ = clone(self.transformer)
        matrix = _as_matrix(self.transformer_.fit_transform(self._input(column), y))
        self.width_ = matrix.shape[1]
        return matrix

    def transform(self, column: Any) -> Any:
        return _as_matrix(self.transformer_.transform(self._input(column)))

    def _input(self, column: Any) -> Any:
        series = pd.Series(column, name="value", copy=False)
        return series.astype(object).to_frame() if self.own else series

    def names(self, column: str) -> list[str]:
        named = getattr(self.transformer_, "get_feature_names_out", lambda: range(self.width_))
        return [f"{column}:{name}" for name in named()]

    def learned(self) -> pd.DataFrame | None:
        return self.transformer_.learned() if hasattr(self.transformer_, "learned") else None


def _as_matrix(values: Any) -> Any:
    return values if sparse.issparse(values) else np.asarray(values, float)
