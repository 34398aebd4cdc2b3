"""Nearest neighbours: one query at the largest k serves every k and both weightings."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from foldwise.search.matrices import take_rows
from foldwise.search.paths.base import Fits, Path, Problem, is_count

_TIE = 1e-12


class NeighboursPath(Path):
    varies = ("n_neighbors", "weights")

    def accepts(self, estimator: Any) -> bool:
        return (
            is_count(estimator.n_neighbors)
            and estimator.weights in ("uniform", "distance")
            and estimator.metric != "precomputed"
        )

    def suits(self, estimator: Any, problem: Problem) -> bool:
        # From half of the rows up, the estimator changes its algorithm, and so its choice in a tie.
        few = estimator.n_neighbors < len(problem.y) // 2
        return few and problem.has_one_target and problem.weight is None

    def fit(self, estimators: Sequence[Any], problem: Problem) -> Fits:
        return NeighbourFits(estimators, problem.fit(estimators[0]), np.asarray(problem.y))


class NeighbourFits(Fits):
    def __init__(self, estimators: Sequence[Any], fitted: Any, y: np.ndarray) -> None:
        super().__init__(estimators)
        self._fitted = fitted
        self._y = np.searchsorted(fitted.classes_, y) if is_classifier(fitted) else y
        self._query: tuple[Any, np.ndarray, np.ndarray] | None = None

    def model(self, position: int) -> Any:
        model, wanted = copy(self._fitted), self.estimators[position]
        model.n_neighbors, model.weights = wanted.n_neighbors, wanted.weights
        return model

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        getattr(self._fitted, method)  # raises if the estimator has no such method
        distances, targets = self._neighbours(X)
        closeness = _closeness(distances)
        responses = []
        for position, estimator in enumerate(self.estimators):
            k = estimator.n_neighbors
            weights = closeness[:, :k] if estimator.weights == "distance" else None
            response, unsure = self._response(method, targets[:, :k], weights)
            # Which of several equally near rows count depends on k, so the estimator is asked.
            tied = np.flatnonzero(unsure | (distances[:, k] <= distances[:, k - 1] * (1 + _TIE)))
            if len(tied):
                response[tied] = getattr(self.model(position), method)(take_rows(X, tied))
            responses.append(response)
        return responses

    def _neighbours(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        if self._query is None or self._query[0] is not X:
            most = max(estimator.n_neighbors for estimator in self.estimators)
            distances, positions = self._fitted.kneighbors(X, most + 1)
            self._query = X, distances, self._y[positions]
        return self._query[1:]

    def _response(
        self, method: str, targets: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, Any]:
        """The response, and the rows where rounding could decide it."""
        if not hasattr(self._fitted, "classes_"):
            if weights is None:
                return np.mean(targets, axis=1), False
            return np.sum(targets * weights, axis=1) / np.sum(weights, axis=1), False
        n, classes = len(targets), self._fitted.classes_
        cells = (targets + len(classes) * np.arange(n)[:, None]).ravel()
        flat = None if weights is None else weights.ravel()
        votes = np.bincount(cells, flat, minlength=n * len(classes)).reshape(n, -1)
        if method == "predict_proba":
            return votes / votes.sum(axis=1, keepdims=True), False
        if weights is None:
            return classes[votes.argmax(axis=1)], False
        leaders = votes >= votes.max(axis=1, keepdims=True) * (1 - _TIE)
        return classes[votes.argmax(axis=1)], leaders.sum(axis=1) > 1


def _closeness(distances: np.ndarray) -> np.ndarray:
    """Inverse distances; rows at distance zero take all of the weight."""
    with np.errstate(divide="ignore"):
        inverse = 1 / distances
    return np.where(np.isinf(inverse[:, :1]), np.isinf(inverse), inverse)
