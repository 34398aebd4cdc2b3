"""Logistic and Poisson regression: Newton's method, each penalty starting from the last."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_class_weight

from foldwise.search.matrices import kernel
from foldwise.search.newton import minimise
from foldwise.search.paths.base import Problem, is_count
from foldwise.search.paths.likelihood import (
    Family,
    NarrowLikelihood,
    WideLikelihood,
    binomial,
    multinomial,
    poisson,
)
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample

_MOST_NEWTON_VALUES = 800


class NewtonPath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        newton_like = estimator.solver in ("lbfgs", "newton-cg", "newton-cholesky")
        return newton_like and is_count(estimator.max_iter) and not estimator.verbose

    def suits(self, estimator: Any, problem: Problem) -> bool:
        if not (problem.has_one_target and problem.faithful):
            return problem.has_one_target
        stops_early = estimator.max_iter < 100 or estimator.tol > 1e-4
        return not stops_early and (estimator.solver != "lbfgs" or problem.is_well_scaled)


class LogisticPath(NewtonPath):
    varies = ("C",)

    def accepts(self, estimator: Any) -> bool:
        only_l2 = estimator.l1_ratio == 0 and getattr(estimator, "penalty", "l2") in (
            "deprecated",
            "l2",
        )
        return (
            only_l2
            and isinstance(estimator.C, Real)
            and estimator.C > 0
            and super().accepts(estimator)
        )

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, problem: Problem
    ) -> Coefficients:
        classes = np.asarray(sample.classes)
        weight = np.ones(len(sample.y)) if sample.weight is None else sample.weight
        if estimator.class_weight is not None:
            labels = classes[sample.y]
            by_class = compute_class_weight(
                estimator.class_weight, classes=classes, y=labels, sample_weight=weight
            )
            weight = weight * by_class[sample.y]
        Y = (np.arange(len(classes))[:, None] == sample.y).astype(float)
        log_shares = np.log(np.maximum(Y @ weight / weight.sum(), 1e-12))
        penalties = 1 / (values * weight.sum())
        if len(classes) == 2:
            return _follow(
                estimator, binomial, sample.X, Y[1:], weight, np.diff(log_shares), penalties
            )
        start = log_shares - log_shares.mean()
        return _follow(estimator, multinomial, sample.X, Y, weight, start, penalties)


class PoissonPath(NewtonPath):
    varies = ("alpha",)

    def accepts(self, estimator: Any) -> bool:
        return (
            isinstance(estimator.alpha, Real)
            and 0 <= estimator.alpha < np.inf
            and super().accepts(estimator)
        )

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return np.exp(linear)

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, problem: Problem
    ) -> Coefficients:
        weight = np.ones(len(sample.y)) if sample.weight is None else sample.weight
        mean = np.average(sample.y, weights=weight)
        if sample.y.min() < 0 or not mean:
            raise ValueError("Counts must not be negative, nor all zero.")
        # Rates may be tiny; the tolerance should mean the same for them.
        tolerance = estimator.tol * min(np.sqrt(mean), 1)
        return _follow(
            estimator, poisson, sample.X, sample.y[None], weight, np.log([mean]), values, tolerance
        )


def _follow(
    estimator: Any,
    family: Family,
    X: Any,
    Y: np.ndarray,
    weight: np.ndarray,
    intercepts: np.ndarray,
    penalties: np.ndarray,
    tolerance: float | None = None,
) -> Coefficients:
    X, back = _fewer_columns(X)
    narrow = len(Y) * (X.shape[1] + 1) <= _MOST_NEWTON_VALUES
    direct = estimator.solver == "newton-cholesky" or (narrow and estimator.solver == "lbfgs")
    kind = NarrowLikelihood if direct else WideLikelihood
    likelihood = kind(family, X, Y, weight / weight.sum(), estimator.fit_intercept)
    start = np.zeros(likelihood.shape)
    start[:, -1] = intercepts * estimator.fit_intercept
    point, solutions = start.ravel(), {}
    for at in np.argsort(-penalties):
        likelihood.penalty = penalties[at]
        solutions[at] = minimise(
            likelihood, point, tol=tolerance or estimator.tol, max_iter=estimator.max_iter
        )
        point = likelihood.point if solutions[at].converged else solutions[at].point
    points, converged, losses = zip(*(solutions[at] for at in sorted(solutions)), strict=True)
    values = np.reshape(points, (-1, *likelihood.shape))
    if family is multinomial:  # a shift common to all classes changes nothing
        values -= values.mean(axis=1, keepdims=True)
    return Coefficients(
        back(values[:, :, :-1]), values[:, :, -1], list(map(len, losses)), converged
    )


def _fewer_columns(X: Any) -> tuple[Any, Callable[[np.ndarray], np.ndarray]]:
    """A matrix with the same penalised fit, and the way from its slopes back to those of X."""
    if sparse.issparse(X):
        used = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
        basis = sparse.eye_array(X.shape[1], format="csr")[used]
        return X[:, used].astype(float, copy=False), lambda slopes: _times(slopes, basis)
    if X.shape[1] < 2 * X.shape[0]:
        return X, np.ascontiguousarray
    # The slopes lie in the span of the rows, and the penalty does not mind a rotation.
    values, vectors = np.linalg.eigh(kernel(X, np.zeros(X.shape[1])))
    kept = values > 1e-13 * values[-1]
    vectors, lengths = vectors[:, kept], np.sqrt(values[kept])
    return vectors * lengths, lambda slopes: _times(slopes / lengths @ vectors.T, X)


def _times(stack: np.ndarray, matrix: Any) -> np.ndarray:
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)
