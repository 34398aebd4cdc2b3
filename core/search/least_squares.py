"""Ordinary least squares that is right whatever the rank and the scale of the columns."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, lsmr
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.search.matrices import centred_blocks, checked_weights, column_moments, gram

_MOST_DENSE_SPARSE_COLUMNS = 2_000
_MOST_DENSE_CELLS = 20_000_000
# The normal equations lose twice as many digits as QR, so they serve only easy problems.
_EASY_CONDITION = 1e-6


class LeastSquares(RegressorMixin, BaseEstimator):
    """Least squares with an intercept, always in double precision.

    Columns are standardised first, so their units decide neither the rank nor, where many
    solutions fit equally well, which is given: the one of least norm in standard units.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=(np.float64, np.float32), y_numeric=True
        )
        weight = checked_weights(sample_weight, len(y))
        mean, scale = _standardisation(X, weight)
        y_mean = np.average(y.astype(float), weights=weight)
        self.coef_ = scale * _solve(X, y - y_mean, weight, mean, scale)
        self.intercept_ = float(y_mean - mean @ self.coef_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return X @ self.coef_ + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def leverages(X: Any, weight: np.ndarray | None) -> np.ndarray:
    """The diagonal of the hat matrix, intercept included."""
    mean, scale = _standardisation(X, weight)
    triangle = _triangle(block * scale for _, block in centred_blocks(X, weight, mean))
    _, lengths, directions = np.linalg.svd(triangle, full_matrices=False)
    kept = lengths > _rank_tolerance(mean, scale) * lengths[0]
    whitening = scale[:, None] * directions[kept].T / lengths[kept]
    blocks = centred_blocks(X, weight, mean)
    of_slopes = np.concatenate([np.square(block @ whitening).sum(axis=1) for _, block in blocks])
    return of_slopes + (1 / X.shape[0] if weight is None else weight / weight.sum())


def _standardisation(X: Any, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """What to subtract and multiply by; a constant column is multiplied by zero."""
    mean, deviation = column_moments(X, weight)
    return mean, np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 0)


def _solve(
    X: Any, y: np.ndarray, weight: np.ndarray | None, mean: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    n, p = X.shape
    root = np.ones(n) if weight is None else np.sqrt(weight)
    if sparse.issparse(X) and p > _MOST_DENSE_SPARSE_COLUMNS and n * p > _MOST_DENSE_CELLS:
        return _iteratively(X, y, root, mean, scale)
    if n > p:
        products, moments = gram(X, y[:, None], weight, mean)
        varying = scale > 0
        values, vectors = linalg.eigh((products * np.outer(scale, scale))[np.ix_(varying, varying)])
        if varying.any() and values[0] > _EASY_CONDITION * values[-1]:
            solution = np.zeros(p)
            solution[varying] = vectors @ (vectors.T @ (scale * moments[:, 0])[varying] / values)
            return solution
    blocks = (
        np.column_stack([block * scale, y[rows] * root[rows]])
        for rows, block in centred_blocks(X, weight, mean)
    )
    system = _triangle(blocks) if n > p else np.vstack(list(blocks))
    return linalg.lstsq(system[:, :-1], system[:, -1], cond=_rank_tolerance(mean, scale))[0]


def _rank_tolerance(mean: np.ndarray, scale: np.ndarray) -> float:
    """The share of the largest singular value below which a direction is only rounding.

    A column far from zero was rounded at the size of its mean, not of its spread.
    """
    return float(np.clip(1e-15 * np.max(np.abs(mean) * scale), 1e-12, 1e-7))


def _triangle(blocks: Iterator[np.ndarray]) -> np.ndarray:
    """The R of a QR decomposition, with one block of rows in memory at a time."""
    triangle: Any = np.linalg.qr(next(blocks), mode="r")
    for block in blocks:
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
    return triangle


def _iteratively(
    X: Any, y: np.ndarray, root: np.ndarray, mean: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    standardised = LinearOperator(
        X.shape,
        matvec=lambda v: root * (X @ (scale * v) - mean @ (scale * v)),
        rmatvec=lambda u: scale * (X.T @ (root * u) - mean * (root @ u)),
        dtype=float,
    )
    most = 20 * min(X.shape)
    return lsmr(standardised, root * y, atol=1e-12, btol=1e-12, conlim=1e12, maxiter=most)[0]
