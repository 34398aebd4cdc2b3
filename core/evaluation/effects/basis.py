"""An orthonormal basis for the terms, in which every fit is well conditioned."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

# A term is aliased when earlier terms leave less than this share of its variance.
_ALIASED = 1e-11


@dataclass(frozen=True)
class Basis:
    """`(X - centre) @ rotation` has uncorrelated columns of unit variance."""

    centre: np.ndarray
    rotation: np.ndarray  # (terms, rank); zero rows for terms that are not kept
    constant: np.ndarray
    kept: np.ndarray

    def project(self, X: np.ndarray) -> np.ndarray:
        """With a leading column of ones."""
        projected = np.ones((1 + self.rotation.shape[1], len(X)))
        np.matmul(self.rotation.T, (X - self.centre).T, out=projected[1:])
        return projected.T


def find_basis(X: np.ndarray) -> Basis:
    """Of collinear terms the earlier are kept, as in R."""
    centre = X.mean(axis=0)
    centred = X - centre
    covariance = centred.T @ centred / len(X)
    constant = np.ptp(X, axis=0) == 0
    scale = np.where(constant, np.inf, np.sqrt(covariance.diagonal()))
    factor = _cholesky_skipping_aliased(covariance / np.outer(scale, scale))
    kept = factor.diagonal() > 0
    rotation = np.zeros((len(centre), kept.sum()))
    inverse = solve_triangular(factor[np.ix_(kept, kept)], np.eye(kept.sum()))
    rotation[kept] = inverse / scale[kept, None]
    return Basis(centre, rotation, constant, kept)


def _cholesky_skipping_aliased(correlation: np.ndarray) -> np.ndarray:
    factor = np.zeros_like(correlation)
    for j in range(len(factor)):
        left = correlation[j, j:] - factor[:j, j] @ factor[:j, j:]
        if left[0] > _ALIASED:
            factor[j, j:] = left / np.sqrt(left[0])
    return factor
