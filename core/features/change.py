"""Forecasts that start from the last known value."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin

from foldwise.rows import Rows


class PredictChange(TransformerMixin, BaseEstimator):
    """Restates the target and its earlier `levels` relative to the `last` known value.

    A tree cannot predict beyond the levels it has seen, but the changes of a trend repeat.
    Counts and transformed targets take the `ratio`, which is never negative.
    """

    def __init__(self, last: str, levels: tuple[str, ...] = (), ratio: bool = False) -> None:
        self.last = last
        self.levels = levels
        self.ratio = ratio

    def fit_rows(self, rows: Rows) -> Rows:
        self.without_history_ = float(np.mean(rows.y))
        return replace(rows, X=self.transform(rows.X), y=self._relative(rows.y, rows.X))

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: self._relative(X[name].to_numpy(), X) for name in self.levels})

    def restore(self, X: pd.DataFrame, prediction: np.ndarray) -> np.ndarray:
        start = self._start(X)
        return prediction * start if self.ratio else prediction + start

    def _relative(self, values: np.ndarray, X: pd.DataFrame) -> np.ndarray:
        return values / self._start(X) if self.ratio else values - self._start(X)

    def _start(self, X: pd.DataFrame) -> np.ndarray:
        last = X[self.last].fillna(self.without_history_).to_numpy()
        return np.maximum(last, 0) + 1 if self.ratio else last


class LastValue(RegressorMixin, BaseEstimator):
    """The forecast that nothing changes. `floor` keeps a count's deviance finite after a zero."""

    def __init__(self, last: str, floor: float | None = None) -> None:
        self.last = last
        self.floor = floor

    def fit(
        self,
        X: pd.DataFrame,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        offset: np.ndarray | None = None,
    ) -> Self:
        self.without_history_ = float(np.average(y, weights=sample_weight))
        return self

    def predict(self, X: pd.DataFrame, offset: np.ndarray | None = None) -> np.ndarray:
        return X[self.last].fillna(self.without_history_).clip(lower=self.floor).to_numpy(float)


class LastClass(ClassifierMixin, BaseEstimator):
    """The classes as often as they followed the last known one."""

    def __init__(self, last: str) -> None:
        self.last = last

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, following = np.unique(y, return_inverse=True)
        previous, self.previous_ = pd.factorize(X[self.last].astype(object))
        weight = np.ones(len(y)) if sample_weight is None else sample_weight / sample_weight.mean()
        # One row's worth of the overall shares smooths each row. The extra row is for unseen ones.
        shares = np.bincount(following, weight) / weight.sum()
        counts = np.tile(shares, (len(self.previous_) + 1, 1))
        np.add.at(counts, (previous, following), weight)
        self.transitions_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.transitions_[self.previous_.get_indexer(X[self.last].astype(object))]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
