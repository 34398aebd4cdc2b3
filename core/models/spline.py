"""An additive model: a penalised linear model on a smooth curve for each numeric feature."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.models.family import EVERY_KIND, Family, Grid, Params, Parts, Problem, register
from foldwise.models.features import append_columns, bendable_columns, take_columns
from foldwise.models.linear import penalised
from foldwise.models.penalties import decades
from foldwise.rows import spaced

_ROWS_FOR_KNOTS = 20_000


class Ramps(TransformerMixin, BaseEstimator):
    """Adds a linear spline for each numeric feature, as one ramp between each two knots.

    The knots stand at quantiles. A ridge penalty on ramps is a penalty on the curve's rises, so
    it smooths, and beyond the last knot only the feature's straight line goes on.
    """

    def __init__(self, n_knots: int = 6) -> None:
        self.n_knots = n_knots

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.n_knots < 2:
            raise ValueError("n_knots must be at least 2.")
        sample = X[spaced(X.shape[0], _ROWS_FOR_KNOTS)]
        columns = bendable_columns(sample)
        shares = np.linspace(0.01, 0.99, self.n_knots)
        ramps = []
        for column, values in zip(columns, take_columns(sample, columns).T, strict=True):
            knots = np.unique(np.quantile(values, shares, method="nearest"))
            if len(knots) < self.n_knots:  # a value that most rows share took several knots
                knots = np.unique(np.quantile(np.unique(values), shares, method="nearest"))
            ramps += [(column, low, high) for low, high in pairwise(knots)]
        columns, self.low_, self.high_ = np.reshape(ramps, (-1, 3)).T
        self.columns_ = columns.astype(int)
        return self

    def transform(self, X: Any) -> Any:
        ramps = take_columns(X, self.columns_) - self.low_
        ramps /= self.high_ - self.low_
        return append_columns(X, ramps.clip(0, 1, out=ramps))

    def get_feature_names_out(self, input_features: Any) -> np.ndarray:
        number = np.arange(len(self.columns_)) - np.searchsorted(self.columns_, self.columns_) + 1
        ramps = [
            f"{input_features[c]} (ramp {n})" for c, n in zip(self.columns_, number, strict=True)
        ]
        return np.array([*input_features, *ramps], dtype=object)


def _build(problem: Problem, params: Params) -> Parts:
    step = Ramps(params.pop("n_knots", Ramps().n_knots))
    return (step,), penalised(problem, params)


def _grid(problem: Problem) -> Grid:
    if problem.target.n_classes:
        return {"C": [0.003, 0.01, 0.03, 0.1, 0.3, 1.0]}
    return {"alpha": decades(10 * problem.scale().weight / problem.rows, 2, 2.5, per_decade=2)}


_COMPLEXITY = {"n_knots": 1, "alpha": -1, "C": 1}
register(Family("spline", EVERY_KIND, "linear", _build, _grid, _COMPLEXITY, 4, {"curved": True}))
