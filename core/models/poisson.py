"""Poisson regression for counts."""

from sklearn.linear_model import PoissonRegressor

from foldwise.models.family import Family, Grid, Params, Parts, Problem, register
from foldwise.models.parameters import configure
from foldwise.models.penalties import decades


def poisson_regressor() -> PoissonRegressor:
    return PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-8)


def _build(problem: Problem, params: Params) -> Parts:
    estimator = poisson_regressor()
    configure(params, estimator)
    return (), estimator


def _grid(problem: Problem) -> Grid:
    scale = problem.scale()
    return {"alpha": decades(scale.eigenvalue * scale.level, 4, 1, per_decade=2)}


register(Family("poisson", ("count",), "linear", _build, _grid, {"alpha": -1}, 1))
