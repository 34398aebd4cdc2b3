"""Scalers that change a feature's shape, on scikit-learn's transformers."""

from typing import Any, Self

import numpy as np
from sklearn.preprocessing import PowerTransformer, QuantileTransformer

from foldwise.rows import spaced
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

    def learned(self) -> dict[str, float]:
        power = self.transformer_.lambdas_[0] if self.deviation_ else 1.0
        return {"shift": self.mean_, "scale": self.deviation_ or 1.0, "power": float(power)}


class Quantile(_Shaped):
    def __init__(self, distribution: str = "normal") -> None:
        self.distribution = distribution

    def transformer(self, n_values: int) -> Any:
        return QuantileTransformer(
            n_quantiles=min(n_values, 1000), output_distribution=self.distribution, subsample=None
        )

    def learned(self) -> dict[str, float]:
        scores = self.transformer_.quantiles_ if self.deviation_ else np.zeros(1)
        quartiles = self.mean_ + self.deviation_ * np.quantile(scores, [0.25, 0.5, 0.75])
        return dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True))
