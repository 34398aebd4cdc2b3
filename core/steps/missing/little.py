"""Little's (1988) test that values are missing completely at random."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

_MOST_ROUNDS = 200
_TOLERANCE = 1e-5
_RIDGE = 1e-9  # keeps the covariance of collinear columns invertible


@dataclass(frozen=True)
class LittleResult:
    statistic: float
    df: int
    p_value: float
    patterns: int
    columns: int
    rows: int


def little_test(values: np.ndarray) -> LittleResult | None:
    """Compares each gap pattern's means with the overall ones. None if there is one pattern."""
    values = values[~np.isnan(values).all(1)]
    patterns, group = np.unique(~np.isnan(values), axis=0, return_inverse=True)
    df = int(patterns.sum()) - values.shape[1]
    if df <= 0:
        return None
    filled = np.nan_to_num((values - np.nanmean(values, 0)) / np.nanstd(values, 0))
    parts = [filled[group == place] for place in range(len(patterns))]
    rows = np.array([len(part) for part in parts])
    means = np.array([part.mean(0) for part in parts])
    scatter = np.array([(p - m).T @ (p - m) for p, m in zip(parts, means, strict=True)])
    mean, covariance = _maximum_likelihood(patterns, rows, means, scatter)
    away = means - mean
    statistic = float(np.einsum("g,gi,gij,gj", rows, away, _precisions(covariance, patterns), away))
    p_value = float(chdtrc(df, statistic))
    return LittleResult(statistic, df, p_value, len(patterns), values.shape[1], len(values))


def _precisions(covariance: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """For each pattern the inverse covariance of its observed columns, and zeros elsewhere."""
    both = patterns[:, :, None] & patterns[:, None, :]
    identity = np.eye(len(covariance))
    return np.linalg.inv(np.where(both, covariance + _RIDGE * identity, identity)) * both


def _maximum_likelihood(
    patterns: np.ndarray, rows: np.ndarray, means: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The normal mean and covariance by EM, from each pattern's own summaries."""
    mean, covariance = np.zeros(patterns.shape[1]), np.eye(patterns.shape[1])
    shares = rows / rows.sum()
    for _ in range(_MOST_ROUNDS):
        regress = covariance @ _precisions(covariance, patterns)
        expected = np.einsum("gij,gj->gi", regress, means - mean)
        move = shares @ expected
        updated = (
            (regress @ scatter @ regress.transpose(0, 2, 1)).sum(0) / rows.sum()
            + (expected - move).T * shares @ (expected - move)
            + covariance
            - np.tensordot(shares, regress, 1) @ covariance
        )
        change = max(np.abs(move).max(), np.abs(updated - covariance).max())
        mean, covariance = mean + move, (updated + updated.T) / 2
        if change < _TOLERANCE:
            break
    return mean, covariance
