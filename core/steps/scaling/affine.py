"""Scalers that subtract one number and divide by another."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from foldwise.steps.summaries import is_constant, mean_and_deviation, quantiles


class Scaler(BaseEstimator):
    """Scales one feature. It is fitted on observed values, and passes gaps on."""

    def fit(self, values: np.ndarray) -> Self:
        raise NotImplementedError

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        """Put the scaled values into their place in the prepared matrix."""
        raise NotImplementedError

    def units(self) -> tuple[float, float] | None:
        """(shift, scale) such that original = shift + scale * scaled, if there are such."""
        return None

    def learned(self) -> dict[str, float]:
        raise NotImplementedError


class Affine(Scaler):
    def measure(self, values: np.ndarray) -> tuple[float, float]:
        raise NotImplementedError

    def fit(self, values: np.ndarray) -> Self:
        shift, scale = self.measure(values)
        self.shift_, self.scale_ = float(shift), float(scale) or 1.0
        return self

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        np.subtract(values, self.shift_, out=out)
        out /= self.scale_

    def units(self) -> tuple[float, float]:
        return self.shift_, self.scale_

    def learned(self) -> dict[str, float]:
        return {"shift": self.shift_, "scale": self.scale_}


class Standard(Affine):
    def measure(self, values: np.ndarray) -> tuple[float, float]:
        return mean_and_deviation(values)


class MinMax(Affine):
    def __init__(self, interval: tuple[float, float] = (0.0, 1.0)) -> None:
        self.interval = interval

    def measure(self, values: np.ndarray) -> tuple[float, float]:
        (start, end), low, high = self.interval, values.min(), values.max()
        scale = (1.0 if is_constant(low, high) else high - low) / (end - start)
        return low - start * scale, scale


class MaxAbs(Affine):
    def measure(self, values: np.ndarray) -> tuple[float, float]:
        return 0.0, max(-values.min(), values.max())


class Robust(Affine):
    """Median and interquartile range; the standard deviation where the quartiles coincide."""

    def measure(self, values: np.ndarray) -> tuple[float, float]:
        low, median, high = quantiles(np.sort(values), [0.25, 0.5, 0.75])
        return median, mean_and_deviation(values)[1] if is_constant(low, high) else high - low
