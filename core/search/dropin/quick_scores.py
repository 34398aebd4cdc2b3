"""Common scores without scikit-learn's input checks, which cost more than a point on a path.

Each function takes the truth, the weights and the classes, and gives a function of one response.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Score = Callable[[np.ndarray], float]


def _mean(values: np.ndarray, weight: np.ndarray | None) -> float:
    return values.mean() if weight is None else (values * weight).sum() / weight.sum()


def _squared_error(y: np.ndarray, weight: Any, classes: Any) -> Score:
    return lambda predicted: -_mean((y - predicted) ** 2, weight)


def _root_squared_error(y: np.ndarray, weight: Any, classes: Any) -> Score:
    return lambda predicted: -np.sqrt(_mean((y - predicted) ** 2, weight))


def _absolute_error(y: np.ndarray, weight: Any, classes: Any) -> Score:
    return lambda predicted: -_mean(np.abs(y - predicted), weight)


def _r2(y: np.ndarray, weight: Any, classes: Any) -> Score:
    variance = _mean((y - _mean(y, weight)) ** 2, weight)
    return lambda predicted: 1 - _mean((y - predicted) ** 2, weight) / variance


def _accuracy(y: np.ndarray, weight: Any, classes: Any) -> Score:
    return lambda predicted: _mean(y == predicted, weight)


def _log_loss(y: np.ndarray, weight: Any, classes: Any) -> Score:
    cells = np.arange(len(y)), pd.Index(classes).get_indexer(y)
    eps = np.finfo(float).eps
    return lambda chances: _mean(np.log(np.clip(chances[cells], eps, 1 - eps)), weight)


def _roc_auc(y: np.ndarray, weight: Any, classes: Any) -> Score:
    positive = y == classes[-1]
    weight = np.ones(len(y)) if weight is None else weight
    hits, misses = weight * positive, weight * ~positive

    def score(response: np.ndarray) -> float:
        _, level = np.unique(
            response if response.ndim == 1 else response[:, -1], return_inverse=True
        )
        above, below = np.bincount(level, hits), np.bincount(level, misses)
        return (above * (np.cumsum(below) - below / 2)).sum() / (above.sum() * below.sum())

    return score


def _from_confusion(combine: Callable[..., float]) -> Callable[..., Score]:
    """`combine` is given each class's hits, true total and predicted total."""

    def prepare(y: np.ndarray, weight: Any, classes: Any) -> Score:
        labels = pd.Index(np.union1d(classes, pd.unique(y)))
        truth, k = labels.get_indexer(y), len(labels)

        def score(predicted: np.ndarray) -> float:
            cells = np.bincount(truth * k + labels.get_indexer(predicted), weight, k * k)
            table = cells.reshape(k, k)
            return combine(table.diagonal(), table.sum(axis=1), table.sum(axis=0))

        return score

    return prepare


# By scorer name: the methods whose response it reads, in order of preference, and the score.
QUICK: dict[str, tuple[tuple[str, ...], Callable[..., Score]]] = {
    "neg_mean_squared_error": (("predict",), _squared_error),
    "neg_root_mean_squared_error": (("predict",), _root_squared_error),
    "neg_mean_absolute_error": (("predict",), _absolute_error),
    "r2": (("predict",), _r2),
    "accuracy": (("predict",), _accuracy),
    "neg_log_loss": (("predict_proba",), _log_loss),
    "roc_auc": (("decision_function", "predict_proba"), _roc_auc),
    "balanced_accuracy": (("predict",), _from_confusion(lambda hit, true, _: np.mean(hit / true))),
    "f1": (("predict",), _from_confusion(lambda hit, true, said: 2 * hit[-1] / (true + said)[-1])),
    "f1_macro": (
        ("predict",),
        _from_confusion(lambda hit, true, said: np.mean(2 * hit / (true + said))),
    ),
}
