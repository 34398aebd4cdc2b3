"""Small tables and counting parts for the tests of the search."""

from collections import Counter

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.rows import Rows

FITS = Counter()


class Shift(TransformerMixin, BaseEstimator):
    """Adds a constant, and counts its fits in `FITS`."""

    def __init__(self, by=0):
        self.by = by

    def fit(self, X, y=None):
        FITS[self.by] += 1
        self.fitted_ = True
        return self

    def transform(self, X):
        return X + self.by


def table(rows=90, columns=5, classes=0, seed=0):
    """A noisy linear target: numbers, or the positions of equally common classes."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    y = X[:, :3] @ [1.0, -0.5, 0.3] + random.normal(size=rows)
    return X, y.argsort().argsort() * classes // rows if classes else y


def rows_and_folds(rows=90, columns=5, classes=0, count=3):
    fold = np.arange(rows) % count
    folds = [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(count)]
    return Rows(*table(rows, columns, classes)), folds
