"""Logistic and Poisson regression."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from foldwise.search.paths.base import Problem, is_count
from foldwise.search.paths.descent import Descent
from foldwise.search.paths.likelihood import binomial, multinomial, poisson
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample


class NewtonPath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        newton_like = estimator.solver in ("lbfgs", "newton-cg", "newton-cholesky")
        return newton_like and is_count(estimator.max_iter) and not estimator.verbose

    def suits(self, estimator: Any, problem: Problem) -> bool:
        if not (problem.has_one_target and problem.faithful):
            return problem.has_one_target
        stops_early = estimator.max_iter < 100 or estimator.tol > 1e-4
        return not stops_early and problem.is_well_scaled


class LogisticPath(NewtonPath):
    varies = ("C",)

    def accepts(self, estimator: Any) -> bool:
        penalty = getattr(estimator, "penalty", "l2")
        only_l2 = estimator.l1_ratio == 0 and penalty in ("deprecated", "l2")
        has_strength = isinstance(estimator.C, Real) and float(estimator.C) > 0
        return only_l2 and has_strength and super().accepts(estimator)

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, faithful: bool
    ) -> Coefficients:
        classes, weight = np.asarray(sample.classes), sample.weight_or_ones
        if (chosen := estimator.class_weight) is not None:
            by_class = compute_class_weight(
                chosen, classes=classes, y=classes[sample.y], sample_weight=weight
            )
            weight = weight * by_class[sample.y]
        Y = (np.arange(len(classes))[:, None] == sample.y).astype(float)
        log_shares = np.log(np.maximum(Y @ weight / weight.sum(), 1e-12))
        if len(classes) == 2:
            descent = Descent(estimator, binomial, sample.X, Y[1:], weight, np.diff(log_shares))
        else:
            descent = Descent(
                estimator, multinomial, sample.X, Y, weight, log_shares - log_shares.mean()
            )
        return descent.follow(1 / (values * weight.sum()), estimator.tol, faithful)


class PoissonPath(NewtonPath):
    varies = ("alpha",)

    def accepts(self, estimator: Any) -> bool:
        has_strength = isinstance(estimator.alpha, Real) and 0 <= float(estimator.alpha) < np.inf
        return has_strength and super().accepts(estimator)

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return np.exp(linear)

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, faithful: bool
    ) -> Coefficients:
        mean = np.average(sample.y, weights=sample.weight)
        if sample.y.min() < 0 or not mean:
            raise ValueError("Counts must not be negative, nor all zero.")
        descent = Descent(
            estimator, poisson, sample.X, sample.y[None], sample.weight_or_ones, np.log([mean])
        )
        # The likelihood shrinks with the rate, and the tolerance should mean the same for all.
        return descent.follow(values, estimator.tol * min(np.sqrt(mean), 1), faithful)
