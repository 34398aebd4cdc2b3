"""The minimum of a quadratic plus an elastic-net penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv
from sklearn import config_context
from sklearn.linear_model import enet_path

from foldwise.search.recording import recorded_warnings

_FIRST_WORKING_SET = 50
_MOST_PIVOTS = 4
_DAMPING = 1e-3  # the columns in use are often collinear


@dataclass(frozen=True)
class Quadratic:
    """Half of |y - Xb|², given by X'X, X'y and |y|, plus l1 × |b|₁ + l2 × half of |b|²."""

    products: np.ndarray
    moments: np.ndarray
    length: float
    l1: float
    l2: float
    positive: bool = False

    def descend(self, start: np.ndarray, tol: float, max_iter: int) -> tuple[np.ndarray, int]:
        """scikit-learn's coordinate descent: the slopes, and the sweeps that they took.

        It warns of nothing, since only the caller knows whether running out of sweeps matters.
        """
        # Given the products, enet_path reads only the shape of X and the length of y.
        with config_context(skip_parameter_validation=True), recorded_warnings():
            _, slopes, _, sweeps = enet_path(
                np.empty((1, len(start))),
                np.array([self.length]),
                l1_ratio=self.l1 / (self.l1 + self.l2),
                alphas=[self.l1 + self.l2],
                precompute=self.products,
                Xy=np.ascontiguousarray(self.moments),
                coef_init=start.copy(),
                positive=self.positive,
                tol=tol,
                max_iter=max_iter,
                return_n_iter=True,
                check_input=False,
            )
        return slopes[:, 0], sweeps[0]

    def pivot(self, start: np.ndarray) -> np.ndarray:
        """A better start, for correlated columns on which descent crawls.

        With the signs known the minimum is one linear system, so they are guessed, and the guess
        is mended a few times.
        """
        slopes, signs, tried = start.copy(), np.sign(start), [start]
        for _ in range(_MOST_PIVOTS):
            if len(used := np.flatnonzero(signs)):
                system = self.products[used][:, used]
                np.fill_diagonal(system, system.diagonal() * (1 + _DAMPING) + self.l2)
                right = (self._pull(slopes) - self.l1 * signs)[used]
                _, step, failed = dposv(system.T, right, lower=True, overwrite_a=True)
                slopes[used] += 0 if failed else step
            pull = self._pull(slopes)
            entering = (signs == 0) & ((pull if self.positive else np.abs(pull)) > self.l1)
            leaving = slopes * signs < 0
            slopes[leaving] = 0
            tried.append(slopes.copy())
            if not (entering | leaving).any():
                break
            signs = np.sign(np.where(entering, pull, slopes))
        return min(tried, key=self._value)

    def _pull(self, slopes: np.ndarray) -> np.ndarray:
        return self.moments - self.products @ slopes - self.l2 * slopes

    def _value(self, slopes: np.ndarray) -> float:
        return self.l1 * np.abs(slopes).sum() - slopes @ (self.moments + self._pull(slopes)) / 2


def widened(working: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The working columns, and at most as many again of those whose pull exceeds the penalty."""
    excess[working] = 0
    entering = np.argsort(-excess)[: max(_FIRST_WORKING_SET, len(working))]
    return np.union1d(working, entering[excess[entering] > 0])
