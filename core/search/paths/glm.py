"""Logistic and Poisson regression."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight

from foldwise.search.logistic import PENALTY_NAMES, alpha_of
from foldwise.search.paths.base import Problem, is_count, is_positive
from foldwise.search.paths.descent import Descent, l1_ratio_of
from foldwise.search.paths.likelihood import binomial, multinomial, poisson
from foldwise.search.paths.linear import Coefficients, LinearPath, Sample

_L2_SOLVERS = ("auto", "lbfgs", "newton-cg", "newton-cholesky")
_L1_SOLVERS = ("auto", "newton-cd", "newton-cd-gram", "saga")
_MOST_L1_SLOPES = 2_500  # in use at once, since their Hessian is a dense matrix


class NewtonPath(LinearPath):
    def accepts(self, estimator: Any) -> bool:
        alpha, l1_ratio = self.alpha(estimator), l1_ratio_of(estimator)
        if is_positive(l1_ratio):
            solvable = estimator.solver in _L1_SOLVERS and l1_ratio <= 1 and is_positive(alpha)
        else:
            has_strength = is_positive(alpha) or np.array_equal(alpha, 0)
            solvable = estimator.solver in _L2_SOLVERS and l1_ratio == 0 and has_strength
        return solvable and is_count(estimator.max_iter) and not estimator.verbose

    def suits(self, estimator: Any, problem: Problem) -> bool:
        if not problem.has_one_target:
            return False
        if l1_ratio_of(estimator):
            n, p = problem.matrix.shape
            if self.outputs(problem) * min(p, 3 * n) > _MOST_L1_SLOPES:
                return False
        enough = 1000 if estimator.solver == "saga" else 100
        stops_early = estimator.max_iter < enough or estimator.tol > 1e-4
        return not problem.faithful or (not stops_early and problem.is_well_scaled)

    def outputs(self, problem: Problem) -> int:
        return 1

    def for_blank(self, estimator: Any) -> dict[str, Any]:
        return {"solver": "lbfgs"} | ({"l1_ratio": 0} if l1_ratio_of(estimator) else {})


class LogisticPath(NewtonPath):
    varies = PENALTY_NAMES

    def alpha(self, estimator: Any) -> Any:
        return alpha_of(estimator)

    def label(self, estimator: Any) -> str:
        alpha = self.alpha(estimator)
        return f"C={1 / alpha:g}" if alpha else "no penalty"

    def accepts(self, estimator: Any) -> bool:
        older = getattr(estimator, "penalty", "deprecated")  # in 1.9 it overrules l1_ratio
        agrees = older == "deprecated" or (older == "l2" and estimator.l1_ratio == 0)
        return agrees and super().accepts(estimator)

    def outputs(self, problem: Problem) -> int:
        classes = len(pd.unique(np.asarray(problem.y)))
        return 1 if classes == 2 else classes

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
