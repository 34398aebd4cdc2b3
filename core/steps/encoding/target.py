"""Each level's mean target. A training row's own target never enters its code."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.steps.encoding.encoder import LevelEncoder

_FOLDS = 5
_MOST_CLASSES = 32
_MOST_SMOOTHING = 30.0


@lru_cache(maxsize=2)
def inner_folds(n_rows: int) -> np.ndarray:
    """Each training row's part. Cached, as every column of a table asks for the same."""
    return (np.random.default_rng(0).permutation(n_rows) % _FOLDS).astype(np.int8)


class TargetMean(LevelEncoder):
    """Means shrunk towards the overall one, which counts for `smoothing` rows.

    Training rows are cross-fitted: each fifth is coded from the other four. A multiclass
    target gives a feature for each of its most frequent classes.
    """

    cross_fitted = True

    def __init__(
        self,
        min_count: int = 1,
        max_levels: int | None = None,
        smoothing: float | str = "auto",
        classes: tuple[Any, ...] = (),
    ) -> None:
        super().__init__(min_count, max_levels)
        self.smoothing = smoothing
        self.classes = classes

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        self.fit_transform(column, y, sample_weight)
        return self

    def fit_transform(
        self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None
    ) -> np.ndarray:
        super().fit(column)
        size, positions = self.levels_.size, self.levels_.locate(column)
        cells = inner_folds(len(y)).astype(np.intp) * size + positions
        weight = None if sample_weight is None else sample_weight / sample_weight.mean()

        def totals(values: np.ndarray | None) -> np.ndarray:
            if weight is not None:
                values = weight if values is None else values * weight
            return np.bincount(cells, values, _FOLDS * size).reshape(_FOLDS, size).astype(float)

        rows = totals(None)
        self.coded_classes_ = self._frequent_classes(y)
        codes = np.empty((len(y), max(1, len(self.coded_classes_))), order="F")
        self.table_ = np.empty((codes.shape[1], size + 1))
        for place in range(codes.shape[1]):
            values = y == self.coded_classes_[place] if self.classes else y
            centre = values.mean()
            centred = values - centre
            means = centre + self._means(rows, totals(centred), totals(centred * centred))
            self.table_[place] = means[-1]
            codes[:, place] = self._training_codes(means, cells, positions, values, weight)
        return codes

    def _frequent_classes(self, y: np.ndarray) -> np.ndarray:
        if not self.classes:
            return np.array([], int)
        rows = np.bincount(y, minlength=len(self.classes))
        return np.sort(np.argsort(-rows, kind="stable")[:_MOST_CLASSES])

    def _means(self, *by_fold: np.ndarray) -> np.ndarray:
        """A row without each inner fold, then one of all rows; the last column is the overall."""
        rows, sums, squares = (np.vstack([t.sum(0) - t, t.sum(0)]) for t in by_fold)
        overall = _ratio(_total(sums), _total(rows))
        means = _ratio(sums, rows)
        if self.smoothing == "auto":
            prior = _estimated_smoothing(rows, means - overall, _total(squares - sums * means))
        else:
            prior = np.array(float(self.smoothing))
        trust = _ratio(rows, rows + prior)
        return np.hstack([overall + trust * (means - overall), overall])

    def _training_codes(
        self, means: np.ndarray, cells: np.ndarray, positions: np.ndarray, y: Any, weight: Any
    ) -> np.ndarray:
        return means[:-1, :-1].ravel().take(cells)

    def encode(self, positions: np.ndarray) -> np.ndarray:
        return self.table_.take(positions, axis=1).T

    def names(self, column: str) -> list[str]:
        shares = [f"{column}:share of {self.classes[place]}" for place in self.coded_classes_]
        return shares or [f"{column}:mean target"]

    def learned(self) -> pd.DataFrame:
        names = [name.removeprefix(":") for name in self.names("")]
        return super().learned().assign(**dict(zip(names, self.table_[:, :-1], strict=True)))


class LeaveOneOut(TargetMean):
    """The mean of the level's other rows.

    Within a level that code falls as the row's own target rises, so a model that can bend reads
    the target off it. Only a `straight` model gets it; for any other a fifth is left out at a time.
    """

    def __init__(
        self,
        min_count: int = 1,
        max_levels: int | None = None,
        classes: tuple[Any, ...] = (),
        straight: bool = False,
    ) -> None:
        super().__init__(min_count, max_levels, 0.0, classes)
        self.straight = straight

    def _training_codes(
        self, means: np.ndarray, cells: np.ndarray, positions: np.ndarray, y: Any, weight: Any
    ) -> np.ndarray:
        if not self.straight:
            return super()._training_codes(means, cells, positions, y, weight)
        weight = np.ones(len(y)) if weight is None else weight
        own = weight * y
        rows = np.bincount(positions, weight).take(positions) - weight
        sums = np.bincount(positions, own).take(positions) - own
        # A row alone in its level gets the overall mean, as a new level does.
        return np.divide(sums, rows, out=np.full(len(y), means[-1, -1]), where=rows > 0)


def _estimated_smoothing(rows: np.ndarray, effects: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Variance within levels over variance between them, by the one-way analysis of variance.

    scikit-learn takes each level's own variance, and so trusts a level seen once in full.
    """
    n, levels = _total(rows), _total(rows > 0)
    within = _ratio(np.maximum(residual, 0), n - levels)
    excess = _total(rows * effects**2) - (levels - 1) * within
    between = _ratio(excess, n - _ratio(_total(rows**2), n))
    known = (n - levels >= 1) & (between * _MOST_SMOOTHING > within)
    return np.where(known, _ratio(within, between), _MOST_SMOOTHING)


def _total(by_level: np.ndarray) -> np.ndarray:
    return by_level.sum(1, keepdims=True)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
