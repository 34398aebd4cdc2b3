"""The shared paths, and which estimator takes which."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from sklearn.base import clone

from foldwise.search.paths.base import Fits, Path, Problem
from foldwise.search.prepared import private_copy

__all__ = ["Batch", "Fits", "Path", "Problem", "fit_together", "path_for", "register"]

_REGISTERED: dict[type, Path] = {}

# Named and not imported, so that a search loads only the libraries that it uses.
_STOCK = {
    "sklearn.Ridge": "ridge.RidgePath",
    "sklearn.RidgeClassifier": "ridge.RidgePath",
    "sklearn.Lasso": "lasso.LassoPath",
    "sklearn.ElasticNet": "lasso.LassoPath",
    "sklearn.LogisticRegression": "glm.LogisticPath",
    "sklearn.PoissonRegressor": "glm.PoissonPath",
    "sklearn.KNeighborsClassifier": "neighbours.NeighboursPath",
    "sklearn.KNeighborsRegressor": "neighbours.NeighboursPath",
    "sklearn.RandomForestClassifier": "trees.ForestPath",
    "sklearn.RandomForestRegressor": "trees.ForestPath",
    "sklearn.ExtraTreesClassifier": "trees.ForestPath",
    "sklearn.ExtraTreesRegressor": "trees.ForestPath",
    "sklearn.GradientBoostingClassifier": "trees.BoostingPath",
    "sklearn.GradientBoostingRegressor": "trees.BoostingPath",
    "sklearn.HistGradientBoostingClassifier": "trees.HistogramBoostingPath",
    "sklearn.HistGradientBoostingRegressor": "trees.HistogramBoostingPath",
    "lightgbm.LGBMClassifier": "lgbm.LightGBMPath",
    "lightgbm.LGBMRegressor": "lgbm.LightGBMPath",
}


def register(estimator_class: type, path: Path) -> None:
    """Give a class a path. Its subclasses do not inherit it, since they may fit otherwise."""
    _REGISTERED[estimator_class] = path


def path_for(estimator: Any) -> Path | None:
    kind: Any = type(estimator)
    path = _REGISTERED.get(kind) or _stock_path(kind)
    return path if path and path.accepts(estimator) else None


@cache
def _stock_path(kind: type) -> Path | None:
    home = _STOCK.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
    if home is None:
        return None
    module, name = home.split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)()


class Batch(NamedTuple):
    """The candidates at `positions`, fitted together, or the error that one of them raised."""

    positions: list[int]
    fits: Fits | Exception
    seconds: float


def fit_together(
    estimators: Sequence[Any],
    problem: Problem,
    fit_params: Callable[[Any], dict[str, Any]],
    share: bool = True,
) -> Iterator[Batch]:
    """Fit a group along its path as far as that goes, and the rest one at a time."""
    shared = _along_path(estimators, problem) if share else None
    if shared:
        yield shared
    for position, estimator in enumerate(estimators):
        if not shared or position not in shared.positions:
            start = time.perf_counter()
            fits = _alone(estimator, problem, fit_params)
            yield Batch([position], fits, time.perf_counter() - start)


def _along_path(estimators: Sequence[Any], problem: Problem) -> Batch | None:
    if (path := path_for(estimators[0])) is None:
        return None
    start = time.perf_counter()
    try:
        positions = [i for i, estimator in enumerate(estimators) if path.suits(estimator, problem)]
        if not positions:
            return None
        fits = path.fit([estimators[i] for i in positions], problem)
    except Exception:  # fitted alone, each estimator raises its own error for its own candidate
        return None
    for position in range(len(positions)):
        for warning in fits.warnings(position) if problem.faithful else ():
            warnings.warn(warning, stacklevel=1)
    return Batch(positions, fits, time.perf_counter() - start)


def _alone(
    estimator: Any, problem: Problem, fit_params: Callable[[Any], dict[str, Any]]
) -> Fits | Exception:
    try:
        model = clone(estimator)
        X = private_copy(problem.X, model)
        arguments = (X,) if problem.y is None else (X, private_copy(problem.y, model))
        model.fit(*arguments, **fit_params(model))
    except Exception as error:  # any estimator may raise anything; the caller reports it
        return error
    return Fits([model])
