"""What all steps share."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

FEWEST_ROWS = 3  # that a step which drops training rows must leave


class Rank(IntEnum):
    """The order in which steps are fitted."""

    START = 0
    DROP = 1
    LIMIT = 2
    IMPUTE = 3
    TARGET = 4
    ENCODE = 5
    SCALE = 6
    END = 7


class Step(BaseEstimator):
    rank: Rank

    @property
    def keeps_span(self) -> bool:
        """Whether, with an intercept, the features would span the same space without any one row.

        This is what makes the closed form of leave-one-out exact. It speaks of rows with a
        leverage below 1: a row alone in its level or its gap needs a real refit.
        """
        return False

    def learned(self) -> dict[str, pd.DataFrame]:
        """What was fitted, as small named tables."""
        raise NotImplementedError


class Transformer(Step):
    """A step that keeps every row and the target."""

    def fit(self, X: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Any:
        raise NotImplementedError


def takes_columns(steps: Sequence[Any]) -> bool:
    """Whether a pipeline can start from `Columns`, so that several split one frame up only once."""
    return bool(steps) and isinstance(steps[0], Step) and steps[0].rank > Rank.START


def assign(
    names: Iterable[str], shared: Any, own: dict[str, Any] | None
) -> list[tuple[Any, list[str]]]:
    """Each distinct method with its columns: a column's own, else the shared one, if any."""
    overrides = own or {}
    groups: dict[Any, tuple[Any, list[str]]] = {}
    shared_key = _identity(shared)
    for name in names:
        method = overrides.get(name, shared)
        if method is not None:
            key = _identity(method) if name in overrides else shared_key
            groups.setdefault(key, (method, []))[1].append(name)
    return list(groups.values())


def _identity(method: Any) -> tuple[type, str]:
    return type(method), repr(getattr(method, "__dict__", None))
