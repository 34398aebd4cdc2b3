"""Weighted moments of dense or sparse matrices, in double precision and without a full copy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array

_BLOCK_CELLS = 2**17  # a block stays in the processor's cache


def as_matrix(X: Any) -> Any:
    """Finite floats, dense or CSR."""
    return check_array(X, accept_sparse="csr", dtype=(np.float64, np.float32), input_name="X")


def checked_weights(weight: Any, n: int) -> np.ndarray | None:
    if weight is None:
        return None
    weight = check_array(weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weight.shape != (n,) or weight.min() < 0 or not weight.any():
        raise ValueError("sample_weight needs one weight a row, none negative and not all zero.")
    return weight


def dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def take_rows(X: Any, positions: np.ndarray) -> Any:
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, positions)


def row_blocks(n: int, width: int) -> Iterator[slice]:
    size = max(_BLOCK_CELLS // max(width, 1), 2 * width)
    return (slice(start, start + size) for start in range(0, n, size))


def column_means(X: Any, weight: np.ndarray | None) -> np.ndarray:
    weight = np.ones(X.shape[0]) if weight is None else weight
    if X.dtype == np.float64 or sparse.issparse(X):
        return X.T @ weight / weight.sum()
    return sum(weight[rows] @ X[rows] for rows in row_blocks(*X.shape)) / weight.sum()


def column_moments(X: Any, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations; a deviation that is only rounding is given as zero."""
    mean = column_means(X, weight)
    weight = np.ones(X.shape[0]) if weight is None else weight
    if sparse.issparse(X):
        variance = column_means(X.astype(float).power(2), weight) - mean**2
        noise = 1e-6
    else:
        first, second = np.zeros_like(mean), np.zeros_like(mean)
        for rows in row_blocks(*X.shape):
            block = X[rows] - mean
            first += weight[rows] @ block
            second += weight[rows] @ np.square(block, out=block)
        mean += first / weight.sum()
        variance = second / weight.sum() - (first / weight.sum()) ** 2
        noise = 1e-14
    deviation = np.sqrt(np.maximum(variance, 0))
    return mean, np.where(deviation > noise * np.abs(mean), deviation, 0)


def centred_blocks(
    X: Any, weight: np.ndarray | None, mean: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Dense blocks of rows, centred and multiplied by the roots of their weights."""
    for rows in row_blocks(*X.shape):
        block = dense(X[rows]) - mean
        if weight is not None:
            block *= np.sqrt(weight[rows])[:, None]
        yield rows, block


def is_thin(X: Any) -> bool:
    """Whether sparse products beat dense ones."""
    return sparse.issparse(X) and X.nnz < 0.04 * X.shape[0] * X.shape[1]


def gram(
    X: Any, Y: np.ndarray, weight: np.ndarray | None, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """X'WX and X'WY for X less `mean`. Y is centred whenever X is."""
    root = np.ones(len(Y)) if weight is None else np.sqrt(weight)
    Y = Y * root[:, None]
    total = root @ root
    if is_thin(X):
        scaled = sparse.diags_array(root) @ X
        products = (scaled.T @ scaled).toarray()
        # Centring afterwards cancels digits unless every column is near zero for its spread.
        if (total * mean**2 <= 0.999 * products.diagonal()).all():
            return products - total * np.outer(mean, mean), scaled.T @ Y
    products, moments = np.zeros((X.shape[1],) * 2), np.zeros((X.shape[1], Y.shape[1]))
    for rows, block in centred_blocks(X, weight, mean):
        products += block.T @ block
        moments += block.T @ Y[rows]
    return products, moments


def kernel(X: Any, mean: np.ndarray) -> np.ndarray:
    """The inner products of the rows of X less `mean`."""
    if not is_thin(X):
        centred = dense(X) - mean
        return centred @ centred.T
    X = X.astype(float, copy=False)
    shift = X @ mean
    return (X @ X.T).toarray() - shift - shift[:, None] + mean @ mean
