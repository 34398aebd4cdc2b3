"""Conformal prediction bounds, from out-of-fold errors."""

from dataclasses import dataclass, replace

import numpy as np

_ROWS_PER_BIN = 100
_MOST_BINS = 10
_LEAST_RELATIVE_WIDTH = 0.01


@dataclass(frozen=True)
class Bounds:
    """Prediction ± a half-width that follows the size of the errors at that prediction."""

    coverage: float
    knots: np.ndarray  # predictions
    widths: np.ndarray  # the half-width at each knot, in units of `_noise`
    is_count: bool
    non_negative: bool

    def half_width(self, prediction: np.ndarray) -> np.ndarray:
        return np.interp(prediction, self.knots, self.widths) * _noise(prediction, self.is_count)

    def around(self, prediction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        half = self.half_width(prediction)
        lower = prediction - half
        if self.non_negative:
            lower = np.where(prediction >= 0, np.maximum(lower, 0), lower)
        return lower, prediction + half

    def hold(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        lower, upper = self.around(prediction)
        return (lower <= y) & (y <= upper)


def fit_bounds(
    y: np.ndarray, held_out: np.ndarray, weight: np.ndarray | None, coverage: float, is_count: bool
) -> Bounds:
    """Too few rows cannot promise a high coverage; the result states what they can."""
    weight = np.ones(len(y)) if weight is None else weight
    errors = np.abs(y - held_out)
    knots, widths = _typical_errors(held_out, errors / _noise(held_out, is_count))
    n = weight.sum() ** 2 / (weight @ weight)
    shape = Bounds(min(coverage, n / (n + 1)), knots, widths, is_count, bool(y.min() >= 0))
    level = min(1.0, coverage * (n + 1) / n)
    scores = errors / shape.half_width(held_out)
    factor = np.quantile(scores, level, weights=weight, method="inverted_cdf")
    return replace(shape, widths=widths * factor)


def _noise(prediction: np.ndarray, is_count: bool) -> np.ndarray | float:
    """A count's spread grows with its mean, also at exposures larger than any seen."""
    return np.sqrt(np.maximum(prediction, 0) + 0.25) if is_count else 1.0


def _typical_errors(prediction: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n_bins = np.clip(len(errors) // _ROWS_PER_BIN, 1, _MOST_BINS)
    edges = np.quantile(prediction, np.arange(1, n_bins) / n_bins)
    _, bins, sizes = np.unique(np.digitize(prediction, edges), False, True, True)
    least = _LEAST_RELATIVE_WIDTH * errors.mean() or 1.0
    widths = np.maximum(np.bincount(bins, errors) / sizes, least)
    return np.bincount(bins, prediction) / sizes, widths
