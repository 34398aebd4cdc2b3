"""Proportional odds: logit P(Y <= k) = cut_k - x'b."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, log_expit, logit
from sklearn.base import ClassifierMixin

from foldwise.models.cumulative import class_probabilities
from foldwise.models.family import Family, Grid, Params, Parts, Problem, register
from foldwise.models.likelihood import LikelihoodModel
from foldwise.models.parameters import configure
from foldwise.models.penalties import decades


class ProportionalOdds(ClassifierMixin, LikelihoodModel):
    """The classes are ordered as they sort."""

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if sample_weight is not None and not sample_weight.all():
            counted = np.flatnonzero(sample_weight)
            X, y, sample_weight = X[counted], y[counted], sample_weight[counted]
        self.classes_, ranks = np.unique(y, return_inverse=True)
        totals = np.bincount(ranks, sample_weight).cumsum()
        start = logit(totals[:-1] / totals[-1])
        self.coef_, constant, cuts = self._maximise(X, ranks, sample_weight, None, start)
        self.cuts_ = cuts - constant
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return class_probabilities(expit(self.cuts_ - np.asarray(X @ self.coef_)[:, None]))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def information(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The observed information and each row's weighted score, over (coef, cuts)."""
        ranks = np.searchsorted(self.classes_, y).clip(max=len(self.cuts_))
        return self._information(X, ranks, weight, X @ self.coef_, self.cuts_)

    # A row's probability is expit(upper) * expit(-lower) * (1 - exp(lower - upper)), a form that
    # keeps its digits far in the tails.
    def _loss(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> np.ndarray:
        lower, upper = _limits(eta, shared, y)
        return -log_expit(upper) - log_expit(-lower) - np.log(-np.expm1(lower - upper))

    def _slopes(self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray) -> tuple[Any, Any]:
        lower, upper = _limits(eta, shared, y)
        gap = _gap(lower, upper)
        by_lower, by_upper = expit(lower) + gap, -expit(-upper) - gap
        below, above = _cut_indicators(len(shared), y)
        return -by_lower - by_upper, below * by_lower[:, None] + above * by_upper[:, None]

    def _curvature(
        self, eta: np.ndarray, shared: np.ndarray, y: np.ndarray, weight: np.ndarray
    ) -> tuple[Any, Any, Any]:
        lower, upper = _limits(eta, shared, y)
        gap = _gap(lower, upper)
        at_lower, at_upper = (weight * expit(limit) * expit(-limit) for limit in (lower, upper))
        below, above = _cut_indicators(len(shared), y)
        mixed = below * at_lower[:, None] + above * at_upper[:, None]
        width = above - below
        between = width.T @ (width * (weight * gap * (1 + gap))[:, None])
        return at_lower + at_upper, -mixed, np.diag(mixed.sum(axis=0)) + between


def _limits(eta: np.ndarray, cuts: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = np.r_[-np.inf, cuts, np.inf]
    return edges[y] - eta, edges[y + 1] - eta


def _gap(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return np.exp(lower - upper) / -np.expm1(lower - upper)


def _cut_indicators(n_cuts: int, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which cut lies below each row's class, and which above."""
    return np.eye(n_cuts + 1, n_cuts, k=-1)[y], np.eye(n_cuts + 1, n_cuts)[y]


def _build(problem: Problem, params: Params) -> Parts:
    estimator = ProportionalOdds()
    configure(params, estimator)
    return (), estimator


def _grid(problem: Problem) -> Grid:
    return {"alpha": decades(problem.scale().eigenvalue, 4, 0, per_decade=1)}


register(Family("ordinal", ("ordinal",), "linear", _build, _grid, {"alpha": -1}))
