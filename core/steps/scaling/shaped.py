"""Scalers that change a feature's shape, on scikit-learn's transformers."""

from typing import Any, Self

import numpy as np
from sklearn.preprocessing import PowerTransformer, QuantileTransformer

from foldwise.steps.sampling import spaced
from foldwise.steps.scaling.affine import Scaler
from foldwise.steps.summaries import mean_and_deviation

_MOST_VALUES_FITTED = 5_000


class _Shaped(Scaler):
    """Standardises first, so that neither units nor a large offset affect the shape."""

    def transformer(self, n_values: int) -> Any:
        raise NotImplementedError

    def fit(self, values: np.ndarray) -> Self:
        self.mean_, self.deviation_ = mean_and_deviation(values)
        if self.deviation_:
            sample = np.sort(values)[spaced(len(values), _MOST_VALUES_FITTED)]
            self.transformer_ = self.transformer(len(sample)).fit(self._standard(sample))
        return self

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        if self.deviation_ and len(values):
            out[:] = self.transformer_.transform(self._standard(values))[:, 0]
        else:
            out[:] = values - self.mean_

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.mean_) / self.deviation_)[:, None]


class Power(_Shaped):
    """Yeo-Johnson."""

    def transformer(self, n_values: int) -> Any:
        return PowerTransformer()


class Quantile(_Shaped):
    def __init__(self, distribution: str = "normal") -> None:
        self.distribution = distribution

    def transformer(self, n_values: int) -> Any:
        return QuantileTransformer(
            n_quantiles=min(n_values, 1000), output_distribution=self.distribution, subsample=None
        )
