"""What a path is: one fit that stands for several settings of an estimator."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from foldwise.search.fingerprint import fingerprint
from foldwise.search.matrices import as_matrix, column_moments
from foldwise.search.prepared import private_copy


@dataclass(frozen=True)
class Problem:
    """What is fitted. A path must not write to it."""

    X: Any
    y: Any
    weight: np.ndarray | None = None
    # Asks for the answer of the estimator's own solver even where that stops short of the optimum.
    faithful: bool = False

    def fit(self, estimator: Any) -> Any:
        """A copy of the estimator, fitted in the ordinary way."""
        weights = {} if self.weight is None else {"sample_weight": self.weight}
        return clone(estimator).fit(private_copy(self.X, estimator), self.y, **weights)

    @cached_property
    def has_one_target(self) -> bool:
        return np.ndim(self.y) == 1

    @cached_property
    def matrix(self) -> Any:
        return as_matrix(self.X)

    @cached_property
    def is_well_scaled(self) -> bool:
        """Gradient methods stop far from the optimum when columns are in very unlike units."""
        mean, deviation = column_moments(self.matrix, None)
        size = np.hypot(mean, deviation)
        if sparse.issparse(self.matrix):
            return bool(size.max() < 5)
        return bool(size.max() < 5 and np.median(size) > 0.02)


class Fits:
    """The fitted models of several candidates."""

    def __init__(self, estimators: Sequence[Any]) -> None:
        self.estimators = estimators

    def model(self, position: int) -> Any:
        """An ordinary fitted estimator."""
        return self.estimators[position]

    def classes(self) -> np.ndarray:
        return self.model(0).classes_

    def is_provisional(self, position: int) -> bool:
        """Whether the estimator's own solver may stop well short of the optimum found here."""
        return False

    def least_sure(self) -> int | None:
        """The provisional candidate whose own solver would stop furthest away, if there is one."""
        return None

    def warnings(self, position: int) -> list[Warning]:
        """What fitting this candidate alone would have warned of."""
        return []

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        """What `predict`, `predict_proba` or `decision_function` gives for each candidate."""
        models = map(self.model, range(len(self.estimators)))
        return [getattr(model, method)(private_copy(X, model)) for model in models]


class Path:
    """Fits at once the estimators that differ only in the parameters named by `varies`."""

    varies: tuple[str, ...] = ()

    def accepts(self, estimator: Any) -> bool:
        """Whether the path gives the same answer under these parameters."""
        return True

    def key(self, estimator: Any) -> Hashable:
        """Equal for estimators that can be fitted together."""
        return fingerprint(estimator, ignore=self.varies)

    def suits(self, estimator: Any, problem: Problem) -> bool:
        """Whether it also does on this data."""
        return True

    def fit(self, estimators: Sequence[Any], problem: Problem) -> Fits:
        raise NotImplementedError


def is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0
