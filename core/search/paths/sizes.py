"""Ensembles whose smaller sizes are the first members of the largest."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from foldwise.search.paths.base import Fits, Path, Problem, is_count


class SizePath(Path):
    """`varies` names the size."""

    def accepts(self, estimator: Any) -> bool:
        return is_count(self.size(estimator))

    def suits(self, estimator: Any, problem: Problem) -> bool:
        return problem.has_one_target

    def size(self, estimator: Any) -> int:
        return getattr(estimator, self.varies[0])

    def shorten(self, model: Any, size: int) -> None:
        """Cut down a shallow copy of the largest model."""
        raise NotImplementedError

    def staged(self, model: Any, method: str, X: Any, sizes: list[int]) -> Iterator[np.ndarray]:
        """The response at each of the rising sizes."""
        raise NotImplementedError

    def fit(self, estimators: Sequence[Any], problem: Problem) -> Fits:
        return SizeFits(estimators, self, problem.fit(max(estimators, key=self.size)))


class SizeFits(Fits):
    def __init__(self, estimators: Sequence[Any], path: SizePath, largest: Any) -> None:
        super().__init__(estimators)
        self._path, self._largest = path, largest
        self._sizes = [path.size(estimator) for estimator in estimators]

    def classes(self) -> np.ndarray:
        return self._largest.classes_

    def model(self, position: int) -> Any:
        model, size = copy(self._largest), self._sizes[position]
        if size < max(self._sizes):
            setattr(model, self._path.varies[0], size)
            self._path.shorten(model, size)
        return model

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        whole = getattr(self._largest, method)
        sizes = sorted(set(self._sizes))
        staged = self._path.staged(self._largest, method, X, sizes) if sizes[1:] else [whole(X)]
        by_size = dict(zip(sizes, staged, strict=True))
        return [by_size[size] for size in self._sizes]
