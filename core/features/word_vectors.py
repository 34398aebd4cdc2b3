"""A vector for each word: trained on the texts at hand, or read from a file."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from foldwise.features.terms import word_counter
from foldwise.schemas.errors import FoldwiseError

_WINDOW = 5
_CONTEXT_SMOOTHING = 0.75  # as in word2vec's negative sampling
_LONGEST_WORD_BYTES = 1000


def train_vectors(texts: Sequence[str], words: Sequence[str], dimensions: int) -> np.ndarray:
    """Factorise the words' positive mutual information with their neighbours.

    Word2vec's skip-gram approximates such a factorisation by sampling. Done directly, it is
    quicker and the same on every run.
    """
    pairs = _neighbour_counts(texts, words).tocoo()
    if not pairs.nnz:
        return np.eye(len(words), min(dimensions, len(words)), dtype=np.float32)
    totals = np.bincount(pairs.row, pairs.data, len(words))
    contexts = totals**_CONTEXT_SMOOTHING / (totals**_CONTEXT_SMOOTHING).sum()
    information = np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]).clip(0)
    matrix = sparse.csr_matrix((information, (pairs.row, pairs.col)), pairs.shape, np.float32)
    left, strengths, _ = randomized_svd(matrix, dimensions, n_iter=3, random_state=0)
    return normalize(left * np.sqrt(strengths))


def _neighbour_counts(texts: Sequence[str], words: Sequence[str]) -> sparse.csr_matrix:
    position, split = {word: at for at, word in enumerate(words)}, word_counter().build_analyzer()
    border = [-1] * _WINDOW
    sentences = ([position[w] for w in split(text) if w in position] + border for text in texts)
    tokens = np.fromiter(chain.from_iterable(sentences), np.int32)
    counts = sparse.csr_matrix((len(words), len(words)))
    for distance in range(1, _WINDOW + 1):
        pairs = np.array([tokens[:-distance], tokens[distance:]])
        pairs = pairs[:, (pairs >= 0).all(axis=0)]
        counts += sparse.csr_matrix((np.full(pairs.shape[1], 1 / distance), pairs), counts.shape)
    return counts + counts.T


def read_vectors(path: str, limit: int) -> tuple[list[str], np.ndarray]:
    """The first, and so commonest, `limit` words of a word2vec or GloVe file."""
    try:
        return _read(Path(path), limit, Path(path).stat().st_mtime_ns)
    except OSError as error:
        raise FoldwiseError(f"The word vectors {path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise FoldwiseError(
            f"{path} does not hold word vectors. Each line needs a word and equally many numbers, "
            "in UTF-8; word2vec's binary format needs the suffix .bin."
        ) from error


@lru_cache(maxsize=1)
def _read(path: Path, limit: int, _changed: int) -> tuple[list[str], np.ndarray]:
    split, vectors = word_counter().build_analyzer(), {}
    with path.open("rb") as file:
        entries = _binary_entries(file) if path.suffix == ".bin" else _text_entries(file)
        for entry, vector in islice(entries, limit):
            if len(words := split(entry)) == 1 and words[0] not in vectors:
                vectors[words[0]] = vector
    matrix = np.stack(list(vectors.values()))
    if not matrix.size or not np.isfinite(matrix).all():
        raise ValueError("no usable numbers")
    return list(vectors), matrix


def _text_entries(file: BinaryIO) -> Iterator[tuple[str, np.ndarray]]:
    lines = filter(None, map(bytes.split, file))
    first = next(lines, [b""])
    has_header = len(first) == 2 and first[0].isdigit() and first[1].isdigit()
    for word, *numbers in lines if has_header else chain([first], lines):
        yield word.decode(), np.array(numbers, np.float32)


def _binary_entries(file: BinaryIO) -> Iterator[tuple[str, np.ndarray]]:
    count, dimensions = map(int, file.readline(_LONGEST_WORD_BYTES).split())
    for _ in range(count):
        letters = islice(iter(lambda: file.read(1), b" "), _LONGEST_WORD_BYTES)
        word = b"".join(letters).decode(errors="replace")
        yield word, np.frombuffer(file.read(4 * dimensions), "<f4", dimensions)
