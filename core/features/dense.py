"""What every column of vectors needs inside the fold: filling, scaling and optional PCA."""

from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

# A feature that hardly varies in training would otherwise blow up on the first row where it does.
_SMALLEST_RELATIVE_SPREAD = 0.01
_NEGLIGIBLE = 1e-5


class DenseBlock:
    """A row of NaN is a missing value: it gets the training mean, and a flag.

    The first `shared` features are alike (pixels, embeddings) and keep their relative sizes.
    """

    def __init__(self, shared: int, components: int | None) -> None:
        self.shared, self.components = shared, components

    def fit(self, vectors: np.ndarray) -> Self:
        missing = _missing(vectors)
        present = vectors[~missing]
        self.kept_ = _distinct_features(present)
        self.flag_ = bool(missing.any()) or not len(self.kept_)
        self.mean_ = self.scale_ = np.empty(0, np.float32)
        self.axes_: np.ndarray | None = None
        if len(self.kept_):
            self._learn(present[:, self.kept_])
        return self

    def _learn(self, present: np.ndarray) -> None:
        self.mean_, spread = present.mean(axis=0), present.std(axis=0)
        self.scale_ = np.maximum(spread, _SMALLEST_RELATIVE_SPREAD * np.median(spread))
        if (alike := self.kept_ < self.shared).any():
            self.scale_[alike] = np.sqrt(np.mean(spread[alike] ** 2))
        if self.components and self.components < present.shape[1]:
            self.axes_ = principal_axes((present - self.mean_) / self.scale_, self.components)

    def transform(self, vectors: np.ndarray) -> np.ndarray:
        missing = _missing(vectors)
        block = np.zeros((len(vectors), len(self.kept_)))
        if len(self.kept_) and not missing.all():
            block[~missing] = (vectors[:, self.kept_][~missing] - self.mean_) / self.scale_
        if self.axes_ is not None:
            block = block @ self.axes_
        return np.column_stack([block, missing]) if self.flag_ else block

    def names(self, features: list[str]) -> list[str]:
        if self.axes_ is None:
            names = [features[at] for at in self.kept_]
        else:
            names = component_names(self.axes_)
        return [*names, "missing"] if self.flag_ else names


def principal_axes(matrix: np.ndarray, count: int) -> np.ndarray:
    """Columns to multiply by, scaled so that the components' mean square is one."""
    _, strengths, axes = randomized_svd(matrix, count, n_iter=3, random_state=0)
    if not strengths[0]:
        return axes[:1].T
    useful = strengths > _NEGLIGIBLE * strengths[0]
    return axes[useful].T / np.sqrt(np.mean(strengths[useful] ** 2) / matrix.shape[0])


def component_names(axes: np.ndarray) -> list[str]:
    return [f"component {n + 1}" for n in range(axes.shape[1])]


def stacked(cells: list[str], vectors: dict[str, np.ndarray]) -> np.ndarray:
    """Each cell's vector; NaN for a cell that has none."""
    blank = np.full(len(next(iter(vectors.values()), [0])), np.nan, np.float32)
    return np.array([vectors.get(cell, blank) for cell in cells]).reshape(-1, len(blank))


def _missing(vectors: np.ndarray) -> np.ndarray:
    return np.isnan(vectors[:, 0])


def _distinct_features(present: np.ndarray) -> np.ndarray:
    """Those that vary, without the copies that grey or enlarged pictures are full of."""
    first: dict[int, int] = {}
    for at in np.flatnonzero((present != present[:1]).any(axis=0)):
        first.setdefault(hash(present[:, at].tobytes()), int(at))
    return np.array(list(first.values()), int)
