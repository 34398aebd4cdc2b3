"""The plain models' likelihoods. Parameters are constants then slopes, an equation at a time."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_softmax, xlogy
from sklearn.exceptions import ConvergenceWarning

from foldwise.evaluation.effects.terms import Design
from foldwise.models.ordinal import ProportionalOdds
from foldwise.search.newton import Derivatives, minimise

_MOST_STEPS = 60
_STEP_IN_STANDARD_ERRORS = 1e-4
_RIDGE = 1e-11


@dataclass(frozen=True)
class Solution:
    point: np.ndarray
    deviances: list[float]  # after each step
    converged: bool = True
    information: np.ndarray | None = None  # where the solver has it already


class Likelihood(ABC):
    """`X` holds a column of ones, then orthonormal terms."""

    @abstractmethod
    def solve(self, rows: Design, start: np.ndarray | None) -> Solution: ...

    @abstractmethod
    def predict(
        self, point: np.ndarray, X: np.ndarray, offset: np.ndarray | None
    ) -> np.ndarray: ...

    @abstractmethod
    def information(self, point: np.ndarray, rows: Design) -> np.ndarray: ...

    def residuals(self, point: np.ndarray, rows: Design) -> np.ndarray:
        """Weighted, with a column for each equation."""
        return (rows.weight * (rows.y - self.predict(point, rows.X, rows.offset)))[:, None]

    def scores(self, point: np.ndarray, rows: Design) -> np.ndarray:
        """Each row's gradient, as it is under a canonical link."""
        return (self.residuals(point, rows)[:, :, None] * rows.X[:, None]).reshape(len(rows), -1)


def invert(information: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Separation leaves the information singular; a trace of ridge keeps the rest exact."""
    ridge = _RIDGE * information.diagonal().max() + np.finfo(float).tiny
    return cho_solve(cho_factor(information + ridge * np.eye(len(information))), right)


def cross_products(X: np.ndarray, weight: np.ndarray) -> np.ndarray:
    rooted = X * np.sqrt(weight)[:, None]
    return rooted.T @ rooted


class _Iterated(Likelihood):
    """Fitted by Newton's method."""

    @abstractmethod
    def start(self, rows: Design) -> np.ndarray: ...

    @abstractmethod
    def deviance(self, point: np.ndarray, rows: Design) -> float: ...

    def solve(self, rows: Design, start: np.ndarray | None, steps: int = _MOST_STEPS) -> Solution:
        def objective(point: np.ndarray) -> tuple[float, Derivatives]:
            def derivatives() -> tuple[np.ndarray, np.ndarray]:
                gradient = -(self.residuals(point, rows).T @ rows.X).ravel()
                return gradient, self.information(point, rows)

            return self.deviance(point, rows) / 2, derivatives

        start = self.start(rows) if start is None else start
        found = minimise(objective, start, tol=_STEP_IN_STANDARD_ERRORS, max_iter=steps)
        return Solution(found.point, [2 * value for value in found.values], found.converged)


class Normal(Likelihood):
    def predict(self, point: np.ndarray, X: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return X @ point

    def information(self, point: np.ndarray, rows: Design) -> np.ndarray:
        return cross_products(rows.X, rows.weight)

    def solve(self, rows: Design, start: np.ndarray | None) -> Solution:
        point = np.zeros(rows.X.shape[1])
        information = self.information(point, rows)
        for _ in range(2):  # the second pass removes the rounding of the first
            point = point + invert(information, self.residuals(point, rows)[:, 0] @ rows.X)
        deviance = float(rows.weight @ (rows.y - rows.X @ point) ** 2)
        return Solution(point, [deviance], information=information)


class Poisson(_Iterated):
    def start(self, rows: Design) -> np.ndarray:
        point = np.zeros(rows.X.shape[1])
        point[0] = np.log(
            rows.weight @ rows.y / (rows.weight @ self.predict(point, rows.X, rows.offset))
        )
        return point

    def predict(self, point: np.ndarray, X: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        eta = X @ point + (0 if offset is None else offset)
        return np.exp(eta.clip(-300, 300))

    def deviance(self, point: np.ndarray, rows: Design) -> float:
        mean = self.predict(point, rows.X, rows.offset)
        return float(2 * rows.weight @ (xlogy(rows.y, rows.y / mean) - rows.y + mean))

    def information(self, point: np.ndarray, rows: Design) -> np.ndarray:
        return cross_products(rows.X, rows.weight * self.predict(point, rows.X, rows.offset))


class Logit(_Iterated):
    """Each class against the first, for two classes or more."""

    def start(self, rows: Design) -> np.ndarray:
        sizes = np.bincount(rows.y, rows.weight)
        return np.pad(
            np.log(sizes[1:] / sizes[0])[:, None], ((0, 0), (0, rows.X.shape[1] - 1))
        ).ravel()

    def _logs(self, point: np.ndarray, X: np.ndarray) -> np.ndarray:
        eta = point.reshape(-1, X.shape[1]) @ X.T
        return log_softmax(np.vstack([np.zeros(len(X)), eta]), axis=0).T

    def predict(self, point: np.ndarray, X: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return np.exp(self._logs(point, X))

    def deviance(self, point: np.ndarray, rows: Design) -> float:
        return float(-2 * rows.weight @ self._logs(point, rows.X)[np.arange(len(rows)), rows.y])

    def residuals(self, point: np.ndarray, rows: Design) -> np.ndarray:
        shares = self.predict(point, rows.X, rows.offset)
        return rows.weight[:, None] * (np.eye(shares.shape[1])[rows.y] - shares)[:, 1:]

    def information(self, point: np.ndarray, rows: Design) -> np.ndarray:
        every, width = self.predict(point, rows.X, rows.offset), rows.X.shape[1]
        # Under separation, 1 - share would round to zero and leave the matrix indefinite.
        shares, others = every[:, 1:], every @ (1 - np.eye(every.shape[1]))[:, 1:]
        information = np.zeros((len(point), len(point)))
        if shares.shape[1] > 1:
            information -= cross_products(
                (shares[:, :, None] * rows.X[:, None]).reshape(len(rows), -1), rows.weight
            )
        for start, variance in zip(range(0, len(point), width), (shares * others).T, strict=True):
            own = slice(start, start + width)
            information[own, own] = cross_products(rows.X, rows.weight * variance)
        return information


class Cumulative(Likelihood):
    """Proportional odds, whose constants are its cuts."""

    def __init__(self) -> None:
        self.model = ProportionalOdds()

    def solve(self, rows: Design, start: np.ndarray | None) -> Solution:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model.fit(rows.X[:, 1:], rows.y, rows.weight)
        point = np.r_[self.model.cuts_, self.model.coef_]
        chances = self.predict(point, rows.X, rows.offset)[np.arange(len(rows)), rows.y]
        deviance = -2 * rows.weight @ np.log(np.maximum(chances, np.finfo(float).tiny))
        return Solution(point, [float(deviance)], self.model.converged_)

    def predict(self, point: np.ndarray, X: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return self.model.predict_proba(X[:, 1:])

    def information(self, point: np.ndarray, rows: Design) -> np.ndarray:
        information, _ = self.model.information(rows.X[:, 1:], rows.y, rows.weight)
        return np.roll(information, len(self.model.cuts_), axis=(0, 1))

    def scores(self, point: np.ndarray, rows: Design) -> np.ndarray:
        _, scores = self.model.information(rows.X[:, 1:], rows.y, rows.weight)
        return np.roll(scores, len(self.model.cuts_), axis=1)
