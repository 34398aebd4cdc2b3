"""Making any classifier aware of the order of its classes (Frank and Hall, 2001)."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from foldwise.search import paths
from foldwise.target import Target


class Cumulative(ClassifierMixin, BaseEstimator):
    """One binary model for each question "is the class above this one?"."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.unique(y)
        self.estimators_ = [
            clone(self.estimator).fit(X, above, sample_weight=sample_weight)
            for above in _questions(y)
        ]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return _combined([model.predict_proba(X) for model in self.estimators_])

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def order_aware(classifier: Any, target: Target) -> Any:
    return Cumulative(classifier) if target.kind == "ordinal" else classifier


def _questions(y: np.ndarray) -> list[np.ndarray]:
    return [(y > level).astype(int) for level in np.unique(y)[:-1]]


def class_probabilities(at_most: np.ndarray) -> np.ndarray:
    """From the probability of being at most each class but the last."""
    # Separate models may cross; sorting restores the order and never moves away from the truth.
    return np.diff(np.sort(at_most.clip(0, 1), axis=1), axis=1, prepend=0, append=1)


def _combined(answers: Sequence[np.ndarray]) -> np.ndarray:
    return class_probabilities(np.column_stack([answer[:, 0] for answer in answers]))


class _CumulativeFits(paths.Fits):
    def __init__(self, estimators: Sequence[Any], y: np.ndarray, answers: list[paths.Fits]) -> None:
        super().__init__(estimators)
        self._classes, self._answers = np.unique(y), answers

    def model(self, position: int) -> Cumulative:
        model = Cumulative(self.estimators[position].estimator)
        model.classes_ = self._classes
        model.estimators_ = [answer.model(position) for answer in self._answers]
        return model

    def classes(self) -> np.ndarray:
        return self._classes

    def warnings(self, position: int) -> list[Warning]:
        return [warning for answer in self._answers for warning in answer.warnings(position)]

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        if method != "predict_proba":
            return super().responses(method, X)
        by_question = [answer.responses(method, X) for answer in self._answers]
        return [_combined(answers) for answers in zip(*by_question, strict=True)]


class _CumulativePath(paths.Path):
    """Each question is answered along the inner estimator's own path."""

    def key(self, estimator: Any) -> Hashable:
        return Cumulative, _inner_path(estimator).key(estimator.estimator)

    def accepts(self, estimator: Any) -> bool:
        return paths.path_for(estimator.estimator) is not None

    def suits(self, estimator: Any, problem: paths.Problem) -> bool:
        path = _inner_path(estimator)
        return all(path.suits(estimator.estimator, each) for each in _problems(problem))

    def fit(self, estimators: Sequence[Any], problem: paths.Problem) -> paths.Fits:
        inner = [estimator.estimator for estimator in estimators]
        answers = [_inner_path(estimators[0]).fit(inner, each) for each in _problems(problem)]
        return _CumulativeFits(estimators, problem.y, answers)


def _inner_path(estimator: Cumulative) -> paths.Path:
    return cast(paths.Path, paths.path_for(estimator.estimator))


def _problems(problem: paths.Problem) -> list[paths.Problem]:
    return [replace(problem, y=above) for above in _questions(problem.y)]


paths.register(Cumulative, _CumulativePath())
