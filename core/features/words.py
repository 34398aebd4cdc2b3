"""The words that go with each outcome."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer

from foldwise.features.terms import count_all
from foldwise.target import Target

_COLUMNS = ["column", "outcome", "word", "score", "rows"]
_MOST_TEXTS = 10_000
_FEWEST_ROWS = 3
_SMALLEST_SCORE = 3.0
_MARKUP = re.compile(r"</?\w+ ?/?>")


def telling_words(
    X: pd.DataFrame, y: np.ndarray, types: Mapping[str, str], target: Target
) -> pd.DataFrame:
    """For each text column and outcome, the words whose presence goes with it most clearly.

    `score` is the z statistic of that correlation, and `rows` counts the texts with the word.
    """
    sample = np.random.default_rng(0).permutation(len(X))[:_MOST_TEXTS]
    labels, outcomes = _outcomes(np.asarray(y)[sample], target)
    shown = 10 if len(labels) <= 4 else 5
    found = []
    for column in (name for name in X if types.get(name) == "text"):
        texts = [_MARKUP.sub(" ", text) for text in X[column].iloc[sample].fillna("")]
        present, words = count_all(CountVectorizer(binary=True, dtype=np.float32), texts)
        rows = np.bincount(present.indices, minlength=len(words))
        for label, outcome in zip(labels, outcomes, strict=True):
            scores = _scores(present, rows, outcome)
            best = [at for at in np.argsort(-scores)[:shown] if scores[at] >= _SMALLEST_SCORE]
            found += [(column, label, words[at], scores[at], rows[at]) for at in best]
    return pd.DataFrame(found, columns=_COLUMNS)


def _outcomes(y: np.ndarray, target: Target) -> tuple[list[str], list[np.ndarray]]:
    if target.n_classes:
        return list(map(str, target.classes)), [y == at for at in range(target.n_classes)]
    ranks = stats.rankdata(y)  # so that one extreme row does not choose the words
    return ["higher", "lower"], [ranks, -ranks]


def _scores(present: sparse.csr_matrix, rows: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    spread = outcome.std() * np.sqrt(rows * (1 - rows / len(outcome)))
    excess = present.T @ (outcome - outcome.mean())
    usable = (spread > 0) & (rows >= _FEWEST_ROWS)
    return np.divide(excess, spread, out=np.zeros(len(rows)), where=usable)
