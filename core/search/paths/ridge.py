"""Ridge: one matrix of products serves every penalty."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.class_weight import compute_sample_weight

from foldwise.search.matrices import gram, kernel
from foldwise.search.paths.base import Problem
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample

_MOST_SPARSE_SIDE = 1_000  # beyond it the estimator's own conjugate gradients are quicker
_PENALTIES_WORTH_A_SPECTRUM = 8
_SAFE_CONDITION = 1e6


class RidgePath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        direct = estimator.solver in ("auto", "cholesky") and estimator.positive is False
        return direct and super().accepts(estimator)

    def suits(self, estimator: Any, problem: Problem) -> bool:
        X = problem.matrix
        if sparse.issparse(X):
            stops_early = estimator.max_iter is not None or estimator.tol > 1e-4
            same = not problem.faithful or (problem.is_well_scaled and not stops_early)
            return same and min(X.shape) <= _MOST_SPARSE_SIDE and problem.has_one_target
        # The estimator itself works in single precision if that is what it is given.
        return problem.has_one_target and (X.dtype == np.float64 or not problem.faithful)

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, faithful: bool
    ) -> Coefficients:
        Y = sample.y[:, None]
        if sample.classes is not None:
            coded = np.arange(len(sample.classes)) if len(sample.classes) > 2 else [1]
            Y = np.where(coded == Y, 1.0, -1.0)
            sample = _with_class_weights(estimator, sample)
        x_mean, y_mean = sample.centres(Y, estimator.fit_intercept)
        X = sample.X
        if X.shape[0] >= X.shape[1]:
            slopes = _shifted_solutions(*gram(X, Y - y_mean, sample.weight, x_mean), values)
        else:
            slopes = _through_rows(sample, Y - y_mean, x_mean, values)
        return Coefficients(slopes, y_mean - slopes @ x_mean)


def _with_class_weights(estimator: Any, sample: Sample) -> Sample:
    if not estimator.class_weight:
        return sample
    weight = compute_sample_weight(estimator.class_weight, np.asarray(sample.classes)[sample.y])
    return replace(sample, weight=weight * sample.weight_or_ones)


def _through_rows(
    sample: Sample, Y: np.ndarray, mean: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """With more columns than rows, the slopes are a combination of the rows."""
    X = sample.X
    root = np.sqrt(sample.weight_or_ones)
    products = kernel(X, mean) * np.outer(root, root)
    duals = (_shifted_solutions(products, Y * root[:, None], alphas) * root).reshape(-1, len(Y))
    if sparse.issparse(X):
        slopes = duals @ X - np.outer(duals.sum(axis=1), mean)
    else:
        slopes = duals @ (X - mean)
    return slopes.reshape(len(alphas), Y.shape[1], -1)


def _shifted_solutions(matrix: np.ndarray, right: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """The transposed solution of (matrix + alpha I) x = right for each alpha."""
    solutions = np.empty((len(alphas), *right.T.shape))
    easy = np.zeros(len(alphas), dtype=bool)
    if len(alphas) >= _PENALTIES_WORTH_A_SPECTRUM:
        values, vectors = np.linalg.eigh(matrix)
        # Small eigenvalues drown in the rounding of large ones; Cholesky does not mind scale.
        easy = values[-1] < _SAFE_CONDITION * (values[0] + alphas)
        rotated = (right.T @ vectors) / (values + alphas[easy, None, None])
        solutions[easy] = (rotated.reshape(-1, len(values)) @ vectors.T).reshape(rotated.shape)
    for at in np.flatnonzero(~easy):
        shifted = matrix.copy()
        shifted.flat[:: len(matrix) + 1] += alphas[at]
        factor = linalg.cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)
        solutions[at] = linalg.cho_solve(factor, right, check_finite=False).T
    return solutions
