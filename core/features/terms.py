"""Counts of word and character n-grams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

_SHORTEST_CHARACTER_RUN = 2
# In fewer texts than this, even a term that occurs once is worth keeping.
_MANY_TEXTS = 200


def word_counter(**settings: Any) -> CountVectorizer:
    """The one way that words are found: without case or accents, single letters included."""
    return CountVectorizer(
        strip_accents="unicode", token_pattern=r"\w+", dtype=np.float32, **settings
    )


def count_all(counter: CountVectorizer, texts: Sequence[str]) -> tuple[Any, np.ndarray]:
    """Counts and their terms; none where no text holds a term."""
    if not any(map(counter.build_analyzer(), texts)):
        return sparse.csr_matrix((len(texts), 0), dtype=np.float32), np.array([], object)
    return counter.fit_transform(texts), counter.get_feature_names_out()


def most_common(counts: Any, limit: int) -> np.ndarray:
    """The positions of the terms that occur in most texts."""
    texts_with = np.bincount(counts.indices, minlength=counts.shape[1])
    ranked = np.argsort(-texts_with, kind="stable")[:limit]
    repeated = ranked[texts_with[ranked] > 1]
    return np.sort(repeated if counts.shape[0] >= _MANY_TEXTS and len(repeated) else ranked)


class WordTerms:
    def __init__(self, longest: int, limit: int) -> None:
        self.longest, self.limit = longest, limit

    def fit_transform(self, texts: Sequence[str]) -> Any:
        counts, terms = self._count_all(texts)
        kept = most_common(counts, self.limit)
        self.terms_ = terms[kept]
        self.counter_ = self._counter(vocabulary=self.terms_)
        return counts[:, kept]

    def transform(self, texts: Sequence[str]) -> Any:
        if not len(self.terms_):
            return sparse.csr_matrix((len(texts), 0), dtype=np.float32)
        return self._count_known(texts)

    def names(self) -> list[str]:
        return list(self.terms_)

    def _counter(self, **settings: Any) -> CountVectorizer:
        return word_counter(ngram_range=(1, self.longest), **settings)

    def _count_all(self, texts: Sequence[str]) -> tuple[Any, np.ndarray]:
        return count_all(self._counter(), texts)

    def _count_known(self, texts: Sequence[str]) -> Any:
        return self.counter_.transform(texts)


class CharacterTerms(WordTerms):
    """Runs of characters within words.

    Each distinct word is cut up once, and a matrix product spreads its runs over the texts.
    That gives scikit-learn's `char_wb` counts several times faster.
    """

    def names(self) -> list[str]:
        return [f"[{term}]" for term in self.terms_]

    def _counter(self, **settings: Any) -> CountVectorizer:
        lengths = (min(_SHORTEST_CHARACTER_RUN, self.longest), self.longest)
        return CountVectorizer(
            analyzer="char_wb",
            ngram_range=lengths,
            strip_accents="unicode",
            dtype=np.float32,
            **settings,
        )

    def _count_all(self, texts: Sequence[str]) -> tuple[Any, np.ndarray]:
        in_texts, words = _spaced_words(texts)
        in_words, terms = count_all(self._counter(), words)
        return in_texts @ in_words, terms

    def _count_known(self, texts: Sequence[str]) -> Any:
        in_texts, words = _spaced_words(texts)
        if not words:
            return sparse.csr_matrix((len(texts), len(self.terms_)), dtype=np.float32)
        return in_texts @ self.counter_.transform(words)


def _spaced_words(texts: Sequence[str]) -> tuple[Any, list[str]]:
    counts, words = count_all(CountVectorizer(token_pattern=r"\S+", dtype=np.float32), texts)
    return counts, list(words)
