"""Any scikit-learn transformer as the encoder of one column."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.missing.simple import Mean

# A recipe gives an encoder no parameters, and by default these refuse a level that training lacked.
_TAKING_NEW_LEVELS: dict[type, dict[str, Any]] = {
    OneHotEncoder: {"handle_unknown": "ignore"},
    OrdinalEncoder: {"handle_unknown": "use_encoded_value", "unknown_value": np.nan},
}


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
        self.transformer_.set_params(**_TAKING_NEW_LEVELS.get(type(self.transformer), {}))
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


class Filled(Foreign):
    """For a model that takes no gaps: where the transformer leaves one, the feature's mean."""

    def fit_transform(self, column: Any, y: Any = None, sample_weight: Any = None) -> Any:
        matrix = super().fit_transform(column, y)
        self.means_ = [] if sparse.issparse(matrix) else list(map(Mean().overall, matrix.T))
        return self._filled(matrix)

    def transform(self, column: Any) -> Any:
        return self._filled(super().transform(column))

    def _filled(self, matrix: Any) -> Any:
        return np.where(np.isnan(matrix), self.means_, matrix) if self.means_ else matrix


def _as_matrix(values: Any) -> Any:
    return values if sparse.issparse(values) else np.asarray(values, float)
