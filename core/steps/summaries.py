"""Summaries of one column, without the per-call cost of NumPy's general functions."""

import numpy as np

_ROUNDING = 8 * np.finfo(float).eps


def is_constant(low: float, high: float) -> bool:
    """Whether two values differ by rounding alone. Relative, so that tiny units are not lost."""
    return bool(high - low <= _ROUNDING * max(abs(low), abs(high)))


def mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """The deviation is 0 for a column that is constant but for rounding."""
    low, high = float(values.min()), float(values.max())
    if is_constant(low, high):
        return low, 0.0
    mean = float(values.sum()) / len(values)
    centred = values - mean
    centred /= high - low  # squares of very large or small values would overflow or vanish
    return mean, (high - low) * float(np.sqrt(centred @ centred / len(values)))


def median_of(values: np.ndarray, if_none: float = 0.0) -> float:
    """Of the observed values. Several times quicker than np.nanmedian."""
    size = len(values) - np.count_nonzero(np.isnan(values))
    if not size:
        return if_none
    middle = size // 2
    parted = np.partition(values, middle)  # gaps sort last
    return float(parted[middle] if size % 2 else (parted[:middle].max() + parted[middle]) / 2)


def quantiles(ordered: np.ndarray, shares: list[float]) -> list[float]:
    """Of sorted values, interpolated as np.quantile does."""
    found = []
    for share in shares:
        place = share * (len(ordered) - 1)
        below, above = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
        found.append(float(below + (place % 1) * (above - below)))
    return found
