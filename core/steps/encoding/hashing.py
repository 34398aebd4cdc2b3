"""A fixed number of features, however many levels there are."""

from typing import Any, Self

import numpy as np
from sklearn.utils import murmurhash3_32

from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.encoding.indicators import indicators
from foldwise.steps.levels import BLANK, distinct


class Hashing(Encoder):
    """A 1 in the bucket that scikit-learn's FeatureHasher gives the level. It learns nothing."""

    scaled = False
    keeps_span = True

    def __init__(self, buckets: int = 32) -> None:
        self.buckets = buckets

    def fit(self, column: Any, y: Any = None, sample_weight: np.ndarray | None = None) -> Self:
        return self

    def transform(self, column: Any) -> Any:
        labels, places = distinct(column)
        hashes = [abs(murmurhash3_32(BLANK if label is None else str(label))) for label in labels]
        return indicators((np.array(hashes) % self.buckets).astype(np.int32)[places], self.buckets)

    def names(self, column: str) -> list[str]:
        return [f"{column}:bucket {bucket}" for bucket in range(self.buckets)]
