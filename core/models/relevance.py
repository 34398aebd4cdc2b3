"""The Matérn kernel, and learning how much each feature counts in its distances."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from foldwise.search.matrices import column_moments, dense

_BATCH_ROWS = 300
_STEP = 0.15
_PULL_TO_EQUAL = 0.1
_LEAST_NOISE = 1e-4


def distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squared = A @ (-2 * B).T
    squared += np.einsum("ij,ij->i", A, A)[:, None]
    squared += np.einsum("ij,ij->i", B, B)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def similarity(A: np.ndarray, B: np.ndarray, nu: float) -> np.ndarray:
    apart = distances(A, B)
    decay = np.exp(-apart)
    if nu > 1:
        apart += 1
        decay *= apart
    return decay


def learn_relevance(
    X: Any, Y: np.ndarray, nu: float, steps: int, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """A factor for each feature, and the ratio of noise to signal, for centred targets.

    Adam climbs the marginal likelihood of small random batches, so the cost is the same for any
    number of rows.
    """
    Y = Y / (np.sqrt(np.mean(Y**2)) or 1)
    typical = np.linalg.norm(column_moments(X, None)[1]) or 1
    start = np.log((0.7 if nu > 1 else 0.3) / typical)
    logs = np.r_[np.full(X.shape[1], start), 0, np.log(0.3)]  # relevances, signal, noise
    first = second = np.zeros_like(logs)
    for step in range(1, steps + 1):
        batch = random.choice(len(Y), min(_BATCH_ROWS, len(Y)), replace=False)
        slope = _likelihood_slope(dense(X[batch]), Y[batch], logs, nu)
        slope[:-2] -= _PULL_TO_EQUAL * (logs[:-2] - logs[:-2].mean())
        first, second = 0.7 * first + 0.3 * slope, 0.95 * second + 0.05 * slope**2
        direction = first / (1 - 0.7**step) / (np.sqrt(second / (1 - 0.95**step)) + 0.1)
        logs += _STEP * min(1, 2 - 2 * step / (steps + 1)) * direction
    return np.exp(logs[:-2]), float(np.exp(logs[-1] - logs[-2])) + _LEAST_NOISE


def _likelihood_slope(X: np.ndarray, Y: np.ndarray, logs: np.ndarray, nu: float) -> np.ndarray:
    scaled, (signal, noise) = X * np.exp(logs[:-2]), np.exp(logs[-2:])
    apart = distances(scaled, scaled)
    np.fill_diagonal(apart, 0)
    decay = signal * np.exp(-apart)
    kernel = decay * (1 + apart) if nu > 1 else decay
    factor = np.linalg.cholesky(kernel + (noise + _LEAST_NOISE) * np.eye(len(Y)))
    lower, _ = lapack.dpotri(factor, lower=True)
    inverse = lower + np.tril(lower, -1).T
    dual = inverse @ Y
    by_kernel = dual @ dual.T / Y.shape[1] - inverse
    by_gap = by_kernel * (decay if nu > 1 else decay / np.where(apart > 1e-6, apart, np.inf))
    by_feature = ((by_gap @ scaled) * scaled).sum(axis=0) - by_gap.sum(axis=1) @ scaled**2
    return np.r_[2 * by_feature, (by_kernel * kernel).sum(), np.trace(by_kernel) * noise]
