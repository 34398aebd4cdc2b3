"""Nearest neighbours."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.models.family import EVERY_KIND, Family, Grid, Params, Parts, Problem, register
from foldwise.models.parameters import configure

_NEIGHBOURS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100)


def _build(problem: Problem, params: Params) -> Parts:
    estimator = KNeighborsClassifier() if problem.target.n_classes else KNeighborsRegressor()
    configure(params, estimator)
    return (), estimator


def _grid(problem: Problem) -> Grid:
    return {"n_neighbors": [k for k in _NEIGHBOURS if k <= max(1, problem.rows // 2)]}


register(Family("knn", EVERY_KIND, "distance", _build, _grid, {"n_neighbors": -1}, 5))
