"""The scikit-learn transformers for text and media. Each takes one column of strings."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize

from foldwise.features.cache import Cache
from foldwise.features.dense import DenseBlock, component_names, principal_axes, stacked
from foldwise.features.embedding import MOST_TOKENS, find_model
from foldwise.features.files import Decoder, FileReader
from foldwise.features.terms import CharacterTerms, WordTerms, word_counter
from foldwise.features.word_vectors import read_vectors, train_vectors
from foldwise.schemas.errors import FoldwiseError

# In characters.
_USUAL_RUN = 5
_SHORT_TEXT = 200
_SMALL_CORPUS = 5_000_000


class _ColumnEncoder(TransformerMixin, BaseEstimator):
    def fit(self, X: pd.Series, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.Series, y: Any = None) -> Any:
        return self._fit_transform(_cells(X))

    def transform(self, X: pd.Series) -> Any:
        return self._transform(_cells(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._names(), object)

    def _fit_transform(self, cells: list[str]) -> Any:
        raise NotImplementedError

    def _transform(self, cells: list[str]) -> Any:
        raise NotImplementedError

    def _names(self) -> list[str]:
        raise NotImplementedError


class TermEncoder(_ColumnEncoder):
    """Word and character n-grams as counts or TF-IDF: sparse, unless reduced to `components`."""

    def __init__(
        self,
        tfidf: bool = True,
        word_ngrams: int = 2,
        char_ngrams: int | Literal["auto"] = "auto",
        max_terms: int = 50_000,
        components: int | None = None,
    ) -> None:
        self.tfidf = tfidf
        self.word_ngrams = word_ngrams
        self.char_ngrams = char_ngrams
        self.max_terms = max_terms
        self.components = components

    def _fit_transform(self, cells: list[str]) -> Any:
        kinds = ((WordTerms, self.word_ngrams), (CharacterTerms, self._longest_run(cells)))
        self.terms_ = [kind(longest, self.max_terms) for kind, longest in kinds if longest]
        counts = [terms.fit_transform(cells) for terms in self.terms_]
        self.rarity_ = [_rarity(block) for block in counts]
        matrix = self._weighted(counts, cells)
        self.axes_ = principal_axes(matrix, self.components) if self.components else None
        return self._reduced(matrix)

    def _longest_run(self, cells: list[str]) -> int:
        """Character runs are eight times the entries, and pay only where words are scarce."""
        if self.char_ngrams != "auto":
            return self.char_ngrams
        scarce = sum(map(len, cells)) <= min(_SHORT_TEXT * len(cells), _SMALL_CORPUS)
        return _USUAL_RUN if scarce or not self.word_ngrams else 0

    def _transform(self, cells: list[str]) -> Any:
        return self._reduced(self._weighted([t.transform(cells) for t in self.terms_], cells))

    def _weighted(self, counts: list[Any], cells: list[str]) -> sparse.csr_matrix:
        blocks = list(map(_tfidf, counts, self.rarity_)) if self.tfidf else counts
        blank = sparse.csr_matrix(np.array([not cell for cell in cells], float)[:, None])
        return sparse.hstack([*blocks, blank], format="csr")

    def _reduced(self, matrix: sparse.csr_matrix) -> Any:
        return matrix if self.axes_ is None else _unit_length(matrix @ self.axes_)

    def _names(self) -> list[str]:
        if self.axes_ is not None:
            return component_names(self.axes_)
        return [name for terms in self.terms_ for name in terms.names()] + ["(blank)"]


class _VectorEncoder(_ColumnEncoder):
    components: int | None

    def _fit_transform(self, cells: list[str]) -> np.ndarray:
        vectors = self._fit_vectors(cells)
        self.width_ = vectors.shape[1]
        self.block_ = DenseBlock(self._alike(), self.components).fit(vectors)
        return self._scaled(self.block_.transform(vectors))

    def _transform(self, cells: list[str]) -> np.ndarray:
        return self._scaled(self.block_.transform(self._vectors(cells)))

    def _scaled(self, block: np.ndarray) -> np.ndarray:
        return _unit_length(block)

    def _names(self) -> list[str]:
        return self.block_.names([f"dimension {n + 1}" for n in range(self.width_)])

    def _alike(self) -> int:
        return self.width_

    def _fit_vectors(self, cells: list[str]) -> np.ndarray:
        return self._vectors(cells)

    def _vectors(self, cells: list[str]) -> np.ndarray:
        raise NotImplementedError


class WordVectorEncoder(_VectorEncoder):
    """The mean of a text's word vectors, in which rare words count more."""

    def __init__(
        self,
        vectors: str | None = None,
        dimensions: int = 100,
        max_terms: int = 50_000,
        components: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.dimensions = dimensions
        self.max_terms = max_terms
        self.components = components

    def _fit_vectors(self, cells: list[str]) -> np.ndarray:
        if self.vectors:
            words, self.table_ = read_vectors(self.vectors, self.max_terms)
        else:
            terms = WordTerms(1, self.max_terms)
            terms.fit_transform(cells)
            words = terms.names() or [""]
            self.table_ = train_vectors(cells, words, self.dimensions)
        self.counter_ = word_counter(vocabulary=words)
        counts = self.counter_.transform(cells)
        self.rarity_ = _rarity(counts)
        return self._averaged(counts)

    def _vectors(self, cells: list[str]) -> np.ndarray:
        return self._averaged(self.counter_.transform(cells))

    def _averaged(self, counts: Any) -> np.ndarray:
        vectors = _tfidf(counts, self.rarity_) @ self.table_
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, np.nan)


class SentenceEncoder(_VectorEncoder):
    """Pretrained sentence embeddings. The weights stay where they are, and must not change."""

    most_tokens_ = MOST_TOKENS  # in a stored model that recorded no limit of its own

    def __init__(self, model: str, components: int | None = None) -> None:
        self.model = model
        self.components = components

    def _fit_vectors(self, cells: list[str]) -> np.ndarray:
        model = find_model(self.model)
        self.digest_, self.most_tokens_ = model.digest, model.most_tokens
        return self._vectors(cells)

    def _vectors(self, cells: list[str]) -> np.ndarray:
        model = replace(find_model(self.model), most_tokens=self.most_tokens_)
        if model.digest != self.digest_:
            raise FoldwiseError(
                f"The sentence model '{self.model}' has changed since this model was trained. "
                "Restore it, or train again."
            )
        return stacked(cells, model.embed(filter(None, cells), Cache()))


class MediaEncoder(_VectorEncoder):
    """The features that `decoder` takes from each path's file."""

    def __init__(self, decoder: Decoder, components: int | None = None) -> None:
        self.decoder = decoder
        self.components = components

    def _vectors(self, cells: list[str]) -> np.ndarray:
        return stacked(cells, FileReader(self.decoder).read(filter(None, cells)).vectors)

    def _scaled(self, block: np.ndarray) -> np.ndarray:
        return block

    def _alike(self) -> int:
        return self.decoder.pixel_count

    def _names(self) -> list[str]:
        return self.block_.names(self.decoder.names())


def _cells(X: pd.Series) -> list[str]:
    return X.astype("str").fillna("").tolist()


def _unit_length(standardised: np.ndarray) -> np.ndarray:
    """Rows about as long as those of TF-IDF, so that one grid of penalties suits all text."""
    return standardised / np.sqrt(standardised.shape[1])


def _rarity(counts: Any) -> np.ndarray:
    """Smoothed inverse document frequency."""
    texts_with = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log((1 + counts.shape[0]) / (1 + texts_with)) + 1


def _tfidf(counts: Any, rarity: np.ndarray) -> Any:
    weights = (1 + np.log(counts.data)) * rarity[counts.indices]
    weighted = sparse.csr_matrix((weights, counts.indices, counts.indptr), counts.shape)
    return normalize(weighted, copy=False) if weighted.nnz else weighted
