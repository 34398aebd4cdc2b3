"""Linear models, plain and penalised. For classes they are logistic regressions."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso, Ridge

from foldwise.models.cumulative import order_aware
from foldwise.models.family import (
    CLASSES,
    EVERY_KIND,
    Family,
    Grid,
    Params,
    Parts,
    Problem,
    register,
)
from foldwise.models.parameters import configure
from foldwise.models.penalties import decades
from foldwise.models.poisson import poisson_regressor
from foldwise.search.least_squares import LeastSquares
from foldwise.search.logistic import L1_SOLVER, logistic_regression

_PENALTY = {"alpha": -1, "C": 1}


def unpenalised(problem: Problem) -> Any:
    """The plain linear model of the target's kind."""
    if problem.target.n_classes:
        return logistic_regression(C=np.inf, max_iter=1000)
    if problem.target.kind == "count":
        return poisson_regressor()
    return LeastSquares()


def _linear(problem: Problem, params: Params) -> Parts:
    if problem.target.n_classes:
        return (), _logistic(problem, params, l1_ratio=0.0, C=np.inf)
    estimator = LeastSquares()
    configure(params, estimator)
    return (), estimator


def _logistic(problem: Problem, params: Params, l1_ratio: float, C: float = 1.0) -> Any:
    """`alpha` is taken as well as `C`, with the meaning it has for a numeric target."""
    l1_ratio = params.get("l1_ratio", l1_ratio)
    if "alpha" in params:
        penalty = float(params["alpha"]) * (problem.rows if l1_ratio else 1)
        C = 1 / penalty if penalty else np.inf
    estimator = logistic_regression(
        params.get("C", C),
        l1_ratio=l1_ratio,
        solver=L1_SOLVER if l1_ratio else "lbfgs",
        max_iter=1000,
        random_state=problem.seed,
    )
    configure(params, estimator, aliases=("alpha", "C"))
    return order_aware(estimator, problem.target)


def penalised(problem: Problem, params: Params, l1_ratio: float = 0.0) -> Any:
    if problem.target.n_classes:
        return _logistic(problem, params, l1_ratio)
    sparse_fit = Lasso if l1_ratio == 1 else ElasticNet
    estimator = sparse_fit(max_iter=10_000) if l1_ratio else Ridge()
    configure(params, estimator)
    return estimator


def _penalised(l1_ratio: float, problem: Problem, params: Params) -> Parts:
    return (), penalised(problem, params, l1_ratio)


def _ridge_grid(problem: Problem) -> Grid:
    scale = problem.scale()
    if problem.target.n_classes:
        return {"C": decades(1 / (scale.eigenvalue * scale.weight), 0.5, 4, per_decade=2)}
    return {"alpha": decades(scale.eigenvalue * scale.weight, 5, 1.5)}


def _lasso_grid(problem: Problem) -> Grid:
    scale = problem.scale()
    if problem.target.n_classes:
        return {"C": decades(1 / (scale.slope * scale.weight), 0, 2.5, per_decade=3)}
    return {"alpha": decades(scale.slope, 2 if scale.width > problem.rows else 3.5, 0, 6)}


def _elastic_net_grid(problem: Problem) -> Grid:
    return {"l1_ratio": [0.2, 0.5, 0.8], **_lasso_grid(problem)}


register(Family("linear", EVERY_KIND, "linear", _linear, flexibility=2))
for _name, _kinds, _l1_ratio, _grid in [
    ("ridge", EVERY_KIND, 0.0, _ridge_grid),
    ("logistic", CLASSES, 0.0, _ridge_grid),
    ("lasso", EVERY_KIND, 1.0, _lasso_grid),
    ("elastic_net", EVERY_KIND, 0.5, _elastic_net_grid),
]:
    _build = partial(_penalised, _l1_ratio)
    register(Family(_name, _kinds, "linear", _build, _grid, _PENALTY, int(_l1_ratio < 1)))
