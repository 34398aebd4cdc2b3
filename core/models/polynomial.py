"""A linear model on the powers and products of the features."""

from itertools import combinations_with_replacement
from math import comb
from typing import Any, Self

import numpy as np
from numpy.polynomial.legendre import legvander
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.models.cumulative import order_aware
from foldwise.models.family import EVERY_KIND, Family, Grid, Params, Parts, Problem, register
from foldwise.models.features import append_columns, bendable_columns, take_columns
from foldwise.models.linear import penalised, unpenalised
from foldwise.models.parameters import configure

MOST_TERMS = 5_000


class Polynomial(TransformerMixin, BaseEstimator):
    """Adds every term up to `degree` in the numeric features; 0/1 features enter as they are.

    The terms are products of Legendre polynomials, which span the same space as plain powers
    and stay far from collinear at high degrees.
    """

    keeps_span = True

    def __init__(self, degree: int = 2, interaction_only: bool = False) -> None:
        self.degree = degree
        self.interaction_only = interaction_only

    def fit(self, X: Any, y: Any = None) -> Self:
        if not isinstance(self.degree, int | np.integer) or self.degree < 1:
            raise ValueError(f"degree must be a whole number from 1 up, not {self.degree!r}.")
        self.columns_ = bendable_columns(X)
        if (count := count_terms(len(self.columns_), self.degree)) > MOST_TERMS:
            raise ValueError(
                f"Degree {self.degree} in {len(self.columns_)} features makes {count:,} terms, "
                f"over the limit of {MOST_TERMS:,}. Lower the degree, or list fewer features."
            )
        values = take_columns(X, self.columns_)
        low, high = values.min(axis=0), values.max(axis=0)
        self.centre_, self.radius_ = (low + high) / 2, (high - low) / 2
        self.terms_ = [
            [(column, factors.count(column)) for column in dict.fromkeys(factors)]
            for degree in range(2, self.degree + 1)
            for factors in combinations_with_replacement(range(len(self.columns_)), degree)
            if not self.interaction_only or len(set(factors)) == degree
        ]
        return self

    def transform(self, X: Any) -> Any:
        powers = legvander(
            (take_columns(X, self.columns_) - self.centre_) / self.radius_, self.degree
        )
        added = np.ones((X.shape[0], len(self.terms_)), order="F")
        for place, term in enumerate(self.terms_):
            for column, power in term:
                added[:, place] *= powers[:, column, power]
        return append_columns(X, added)

    def get_feature_names_out(self, input_features: Any) -> np.ndarray:
        names = np.asarray(input_features, dtype=object)[self.columns_]
        terms = [
            " × ".join(names[column] + f"^{power}" * (power > 1) for column, power in term)
            for term in self.terms_
        ]
        return np.array([*input_features, *terms], dtype=object)


def count_terms(features: int, degree: int) -> int:
    return comb(features + degree, degree) - 1


def _build(problem: Problem, params: Params) -> Parts:
    step = Polynomial()
    own = {name: params.pop(name) for name in step.get_params() if name in params}
    step.set_params(**own)
    if params.keys() & {"alpha", "C"}:
        return (step,), penalised(problem, params)
    estimator = unpenalised(problem)
    configure(params, estimator, aliases=(*step.get_params(), "alpha"))
    return (step,), order_aware(estimator, problem.target)


def _grid(problem: Problem) -> Grid:
    """Degrees up to 5 that leave at least three rows for each term."""
    numeric, most = problem.scale().numeric, min(problem.rows // 3, 500)
    return {"degree": [d for d in range(1, 6) if d == 1 or 0 < count_terms(numeric, d) <= most]}


_COMPLEXITY = {"degree": 1, "alpha": -1, "C": 1}
register(
    Family("polynomial", EVERY_KIND, "linear", _build, _grid, _COMPLEXITY, 3, {"curved": True})
)
