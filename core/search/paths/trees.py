"""scikit-learn's forests and boosted trees."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from foldwise.search.paths.base import Problem
from foldwise.search.paths.sizes import SizePath

# Beyond these numbers of rows, histogram boosting draws a validation set and a sample for its bins.
_AUTOMATIC_STOPPING_ROWS = 10_000
_BINNING_ROWS = 200_000


def _is_seeded(estimator: Any) -> bool:
    return isinstance(estimator.random_state, Integral)


class ForestPath(SizePath):
    varies: tuple[str, ...] = ("n_estimators",)

    def accepts(self, estimator: Any) -> bool:
        return super().accepts(estimator) and _is_seeded(estimator) and not estimator.oob_score

    def shorten(self, model: Any, size: int) -> None:
        model.estimators_ = model.estimators_[:size]

    def staged(self, model: Any, method: str, X: Any, sizes: list[int]) -> Iterator[np.ndarray]:
        X = model._validate_X_predict(X)  # which also encodes the categories
        of_tree = "predict_proba" if is_classifier(model) else "predict"
        total: Any = 0.0
        for size, tree in enumerate(model.estimators_, start=1):
            total += getattr(tree, of_tree)(X, check_input=False)
            if size in sizes:
                mean = total / size
                yield mean if method == of_tree else model.classes_[mean.argmax(axis=1)]


class BoostingPath(SizePath):
    varies: tuple[str, ...] = ("n_estimators",)

    def accepts(self, estimator: Any) -> bool:
        if not super().accepts(estimator) or estimator.init not in (None, "zero"):
            return False
        samples = estimator.subsample != 1 or estimator.max_features is not None
        return _is_seeded(estimator) or not (samples or estimator.n_iter_no_change)

    def shorten(self, model: Any, size: int) -> None:
        for name in ("estimators_", "train_score_", "oob_improvement_", "oob_scores_"):
            if hasattr(model, name):
                setattr(model, name, getattr(model, name)[:size])
        model.n_estimators_ = len(model.estimators_)
        if hasattr(model, "oob_scores_"):
            model.oob_score_ = model.oob_scores_[-1]

    def staged(self, model: Any, method: str, X: Any, sizes: list[int]) -> Iterator[np.ndarray]:
        stages = getattr(model, f"staged_{method}")(X)
        response = np.empty(0)
        for done, size in zip([0, *sizes], sizes, strict=False):
            # A model that stopped early has no later stages, and keeps its last response.
            response = deque(chain([response], islice(stages, size - done)), maxlen=1).pop()
            single = method == "decision_function" and response.shape[1:] == (1,)
            yield response.flatten() if single else response.copy()


class HistogramBoostingPath(BoostingPath):
    varies = ("max_iter",)

    def accepts(self, estimator: Any) -> bool:
        return SizePath.accepts(self, estimator)

    def suits(self, estimator: Any, problem: Problem) -> bool:
        n, stopping = len(problem.y), estimator.early_stopping
        stops = n > _AUTOMATIC_STOPPING_ROWS if stopping == "auto" else stopping
        samples = stops or n > _BINNING_ROWS or estimator.max_features != 1
        return problem.has_one_target and (_is_seeded(estimator) or not samples)

    def shorten(self, model: Any, size: int) -> None:
        model._predictors = model._predictors[:size]
        model.train_score_ = model.train_score_[: size + 1]
        model.validation_score_ = model.validation_score_[: size + 1]
