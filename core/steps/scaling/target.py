"""Transforms of the target, and the way back to its mean in original units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from foldwise.rows import Rows, spaced
from foldwise.steps.step import Rank, Step

_MOST_VALUES_FITTED = 20_000
_RESIDUAL_BINS = 32


@dataclass(frozen=True)
class Smearing:
    """Duan's smearing: the inverse, averaged over the residuals, since it is not linear."""

    power: float
    shift: float
    residuals: np.ndarray
    factor: float
    ceiling: float

    def __call__(self, prediction: np.ndarray) -> np.ndarray:
        return np.maximum(self.factor * self.smeared(prediction) - self.shift, 0.0)

    def smeared(self, prediction: np.ndarray) -> np.ndarray:
        bounded = np.minimum(np.asarray(prediction, float), self.ceiling)
        total: Any = sum(_inverse(bounded + residual, self.power) for residual in self.residuals)
        return total / len(self.residuals)


class _PowerTarget(Step):
    """A member of the Box-Cox family. Counts, and targets with zeros, get 1 added first."""

    rank = Rank.TARGET

    def __init__(self, count: bool = False) -> None:
        self.count = count

    def power(self, values: np.ndarray) -> float:
        raise NotImplementedError

    def fit_rows(self, rows: Rows) -> Rows:
        self.shift_ = float(self.count or rows.y.min() == 0)
        values = rows.y + self.shift_
        self.power_ = self.power(values)
        y = special.boxcox(values, self.power_)
        # The inverse would turn one wild extrapolation into an astronomical number.
        self.ceiling_ = float(y.max() + np.ptp(y))
        return replace(rows, y=y)

    def transform(self, X: Any) -> Any:
        return X

    def inverse(self, fitted: np.ndarray, observed: np.ndarray) -> Smearing:
        # Under the logarithm smearing is one factor, which the calibration below supplies.
        bins = min(_RESIDUAL_BINS, len(fitted)) if self.power_ else 1
        residuals = [part.mean() for part in np.array_split(np.sort(observed - fitted), bins)]
        plain = Smearing(self.power_, self.shift_, np.array(residuals), 1.0, self.ceiling_)
        # Matching the totals also holds when the residuals' spread varies with the prediction.
        factor = _inverse(observed, self.power_).sum() / plain.smeared(fitted).sum()
        return replace(plain, factor=float(factor))

    def learned(self) -> dict[str, pd.DataFrame]:
        return {"target_transform": pd.DataFrame({"power": [self.power_], "added": self.shift_})}


class LogTarget(_PowerTarget):
    def power(self, values: np.ndarray) -> float:
        return 0.0


class SqrtTarget(_PowerTarget):
    def power(self, values: np.ndarray) -> float:
        return 0.5


class BoxCoxTarget(_PowerTarget):
    """The most likely power from 0 to 2. Below 0 the original scale has no mean."""

    def power(self, values: np.ndarray) -> float:
        from scipy import optimize, stats

        sample = np.sort(values)[spaced(len(values), _MOST_VALUES_FITTED)]
        if sample[0] == sample[-1]:
            return 1.0
        best = optimize.minimize_scalar(lambda p: -stats.boxcox_llf(p, sample), bounds=(0, 2))
        return round(float(best.x), 4)


def _inverse(values: np.ndarray, power: float) -> np.ndarray:
    return np.maximum(1 + power * values, 0) ** (1 / power) if power else np.exp(values)
