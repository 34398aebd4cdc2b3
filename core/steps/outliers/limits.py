"""Rules that judge one column at a time."""

from typing import Any

import numpy as np

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps.columns import Columns, observed
from foldwise.steps.outliers.rule import Finding, Rule
from foldwise.steps.summaries import mean_and_deviation, median_of, quantiles

_MAD_TO_DEVIATION = 1.482602218505602


class _ColumnRule(Rule):
    def plain_limits(self, values: np.ndarray, median: float) -> tuple[float, float]:
        raise NotImplementedError

    def find(self, columns: Columns, names: list[str], y: Any) -> Finding:
        found = ((name, self._limits(observed(columns.data[name]))) for name in names)
        return Finding({name: limits for name, limits in found if limits})

    def _limits(self, values: np.ndarray) -> tuple[float, float] | None:
        """A value that fills most of a column, such as zero, is set aside and always allowed."""
        if not len(values):
            return None
        median = median_of(values)
        others = values != median
        if 2 * np.count_nonzero(others) >= len(values):
            low, high = self.plain_limits(values, median)
            return (float(low), float(high)) if low < high else None
        rest = self._limits(values[others])
        return rest and (min(rest[0], median), max(rest[1], median))


class Iqr(_ColumnRule):
    """Tukey's fences."""

    def __init__(self, threshold: float = 1.5) -> None:
        self.threshold = threshold

    def plain_limits(self, values: np.ndarray, median: float) -> tuple[float, float]:
        low, high = quantiles(np.sort(values), [0.25, 0.75])
        return low - self.threshold * (high - low), high + self.threshold * (high - low)


class ZScore(_ColumnRule):
    def __init__(self, threshold: float = 3.0) -> None:
        self.threshold = threshold

    def plain_limits(self, values: np.ndarray, median: float) -> tuple[float, float]:
        mean, deviation = mean_and_deviation(values)
        return mean - self.threshold * deviation, mean + self.threshold * deviation


class Mad(_ColumnRule):
    def __init__(self, threshold: float = 3.5) -> None:
        self.threshold = threshold

    def plain_limits(self, values: np.ndarray, median: float) -> tuple[float, float]:
        reach = self.threshold * _MAD_TO_DEVIATION * median_of(np.abs(values - median))
        return median - reach, median + reach


class Quantile(_ColumnRule):
    """The `threshold` share at each end."""

    def __init__(self, threshold: float = 0.01) -> None:
        self.threshold = checked_share(threshold, "quantile")

    def plain_limits(self, values: np.ndarray, median: float) -> tuple[float, float]:
        low, high = quantiles(np.sort(values), [self.threshold, 1 - self.threshold])
        return low, high


def checked_share(threshold: float, rule: str) -> float:
    if threshold >= 0.5:
        raise FoldwiseError(
            f"outliers.threshold is a share of the rows under the {rule} rule, "
            f"so it must be below 0.5, not {threshold:g}."
        )
    return threshold
