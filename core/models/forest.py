"""Random forests and extra trees."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from foldwise.models.cumulative import class_probabilities
from foldwise.models.family import EVERY_KIND, Family, Grid, Params, Parts, Problem, register
from foldwise.models.parameters import configure


class OrderedForest(ClassifierMixin, BaseEstimator):
    """A regression forest on the indicators "at most this class": its splits minimise the RPS."""

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.unique(y)
        at_most = np.squeeze(y[:, None] <= self.classes_[:-1]).astype(float)
        self.forest_ = clone(self.forest).fit(X, at_most, sample_weight=sample_weight)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return class_probabilities(self.forest_.predict(X).reshape(X.shape[0], -1))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _build(problem: Problem, params: Params) -> Parts:
    from sklearn import ensemble

    kind = problem.target.kind
    method = "ExtraTrees" if params.pop("extra_trees", False) else "RandomForest"
    role = "Classifier" if kind in ("binary", "multiclass") else "Regressor"
    forest = getattr(ensemble, method + role)(max_features=0.33, random_state=problem.seed)
    configure(params, forest, aliases=("extra_trees",))
    return (), OrderedForest(forest) if kind == "ordinal" else forest


def _grid(problem: Problem) -> Grid:
    smallest = max(1, problem.rows // 10_000)  # bounds the size of the stored trees
    return {"min_samples_leaf": [smallest, 5 * smallest]}


_COMPLEXITY = {"min_samples_leaf": -1, "max_depth": 1, "n_estimators": 1}
register(Family("forest", EVERY_KIND, "forest", _build, _grid, _COMPLEXITY, 7))
