"""Logistic and Poisson regression."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from foldwise.search.logistic import PENALTY_NAMES, alpha_of
from foldwise.search.paths.base import Problem, is_count, is_positive
from foldwise.search.paths.descent import Descent
from foldwise.search.paths.likelihood import binomial, multinomial, poisson
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample


class NewtonPath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        newton_like = estimator.solver in ("auto", "lbfgs", "newton-cg", "newton-cholesky")
        only_l2 = getattr(estimator, "l1_ratio", 0) == 0
        has_strength = is_positive(alpha := self.alpha(estimator)) or np.array_equal(alpha, 0)
        usual = newton_like and only_l2 and has_strength
        return usual and is_count(estimator.max_iter) and not estimator.verbose

    def suits(self, estimator: Any, problem: Problem) -> bool:
        if not (problem.has_one_target and problem.faithful):
            return problem.has_one_target
        stops_early = estimator.max_iter < 100 or estimator.tol > 1e-4
        return not stops_early and problem.is_well_scaled


class LogisticPath(NewtonPath):
    varies = PENALTY_NAMES

    def alpha(self, estimator: Any) -> Any:
        return alpha_of(estimator)

    def label(self, estimator: Any) -> str:
        alpha = self.alpha(estimator)
        return f"C={1 / alpha:g}" if alpha else "no penalty"

    def accepts(self, estimator: Any) -> bool:
        only_l2 = getattr(estimator, "penalty", "l2") in ("deprecated", "l2")
        return only_l2 and super().accepts(estimator)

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
        return descent.follow(values / weight.sum(), estimator.tol, faithful)


class PoissonPath(NewtonPath):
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
