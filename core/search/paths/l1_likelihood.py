"""A likelihood under an L1 or elastic-net penalty, for proximal Newton steps."""

from typing import Any

import numpy as np
from scipy import linalg

from foldwise.search.matrices import dense, row_blocks
from foldwise.search.newton import Derivatives
from foldwise.search.paths.likelihood import Likelihood
from foldwise.search.quadratic import Quadratic, widened

_DAMPING = 1e-9  # collinear columns make the Hessian singular
_ROUNDING = 1e-13
_GAP = 1e-6  # in the mean loss
_MOST_SWEEPS = 1_000


class L1Likelihood(Likelihood):
    """Adds `l1` × the slopes' absolute values. A step moves only those in use or about to be."""

    def __call__(self, point: np.ndarray) -> tuple[float, Derivatives]:
        value, derivatives = super().__call__(point)
        return value + self.l1 * self._slopes @ np.abs(point), derivatives

    def _hessian(self, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slopes that may move, the intercepts, and the loss's Hessian over both."""
        in_use = np.flatnonzero(self.point * self._slopes)
        slopes = widened(in_use, np.abs(gradient) * self._slopes - self.l1)
        intercepts = np.flatnonzero((self._slopes == 0) & self.intercept)
        if len(intercepts) > 1:  # a shift common to all classes changes nothing
            intercepts = intercepts[1:]
        curvature = self._curvature(np.r_[slopes, intercepts])
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + _ROUNDING) + _ROUNDING)
        return slopes, intercepts, curvature

    def step(self, gradient: np.ndarray, hessian: Any) -> tuple[np.ndarray, float]:
        slopes, intercepts, curvature = hessian
        count, start = len(slopes), self.point[slopes]
        # The intercepts have no penalty, so they follow from the slopes.
        mixed = curvature[count:, :count]
        following = np.linalg.solve(curvature[count:, count:], np.c_[mixed, gradient[intercepts]])
        products = curvature[:count, :count] - mixed.T @ following[:, :-1]
        np.fill_diagonal(products, products.diagonal() * (1 + _DAMPING))
        moments = products @ start - self._gradient[slopes] + mixed.T @ following[:, -1]
        found = self._minimum(products, moments, start) if count else start
        step = np.zeros_like(gradient)
        step[slopes] = found - start
        step[intercepts] = -following @ np.r_[step[slopes], 1]
        return step, gradient @ step + self.l1 * (np.abs(found) - np.abs(start)).sum()

    def _minimum(self, products: np.ndarray, moments: np.ndarray, start: np.ndarray) -> np.ndarray:
        squared = moments @ linalg.cho_solve(linalg.cho_factor(products), moments)
        quadratic = Quadratic(products, moments, np.sqrt(squared), self.l1, self.penalty)
        return quadratic.descend(quadratic.pivot(start), _GAP / squared, _MOST_SWEEPS)[0]

    def _curvature(self, values: np.ndarray) -> np.ndarray:
        outputs, columns = np.divmod(values, self.shape[1])
        is_slope, curvature = self._slopes[values] > 0, np.zeros((len(values),) * 2)
        roots = np.sqrt(self._variances())
        for rows in row_blocks(self.X.shape[0], len(values)):
            weight = self.weight[rows]
            block = np.ones((len(values), len(weight)))
            block[is_slope] = dense(self.X[rows][:, columns[is_slope]]).T
            between = np.zeros_like(curvature)
            if len(self.Y) > 1:
                scaled = block * (self._means[:, rows] * np.sqrt(weight))[outputs]
                between = -(scaled @ scaled.T)
            for output, root in enumerate(roots[:, rows]):
                own = np.flatnonzero(outputs == output)
                scaled = block[own] * root
                between[np.ix_(own, own)] = scaled @ scaled.T
            curvature += between
        return curvature
