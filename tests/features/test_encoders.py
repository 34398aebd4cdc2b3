import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from foldwise.features.encoders import MediaEncoder, TermEncoder, WordVectorEncoder
from foldwise.features.image import ImageDecoder

TRAIN = pd.Series(["¿Dónde está mi tarjeta?", "my card, my CARD is late", "a refund  is late!"])
NEW = pd.Series(["donde esta my refund", "wholly unseen", "late late late"])
WORDS = {"strip_accents": "unicode", "token_pattern": r"\w+", "ngram_range": (1, 2)}
CHARACTERS = {"strip_accents": "unicode", "analyzer": "char_wb", "ngram_range": (2, 5)}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (TermEncoder(char_ngrams=0), TfidfVectorizer(sublinear_tf=True, **WORDS)),
        (TermEncoder(word_ngrams=0), TfidfVectorizer(sublinear_tf=True, **CHARACTERS)),
        (TermEncoder(tfidf=False, char_ngrams=0), CountVectorizer(**WORDS)),
        (TermEncoder(tfidf=False, word_ngrams=0), CountVectorizer(**CHARACTERS)),
    ],
)
def test_terms_match_scikit_learn_and_stay_sparse(ours, theirs):
    pairs = [(ours.fit_transform(TRAIN), theirs.fit_transform(TRAIN))]
    pairs.append((ours.transform(NEW), theirs.transform(NEW)))
    for found, expected in pairs:
        assert sparse.issparse(found)
        assert found.toarray()[:, :-1] == pytest.approx(expected.toarray(), abs=1e-6)


def test_max_terms_keeps_the_commonest():
    encoder = TermEncoder(word_ngrams=1, char_ngrams=0, max_terms=2).fit(TRAIN)
    assert list(encoder.get_feature_names_out()) == ["is", "late", "(blank)"]


@pytest.mark.parametrize(("repeats", "has_runs"), [(1, True), (20, False)])
def test_character_runs_are_for_short_texts(repeats, has_runs):
    names = TermEncoder().fit((TRAIN + " ") * repeats).get_feature_names_out()
    assert ("[card]" in names) == has_runs


texts = st.lists(st.none() | st.text("ab é!\n", max_size=12), min_size=1, max_size=6)


@pytest.mark.parametrize(
    "encoder",
    [
        TermEncoder(),
        TermEncoder(components=3),
        WordVectorEncoder(),
        WordVectorEncoder(components=2),
    ],
)
@given(train=texts, new=texts)
def test_any_texts_give_named_numbers_alone_as_in_a_batch(encoder, train, new):
    def dense(matrix):
        return matrix.toarray() if sparse.issparse(matrix) else matrix

    train, new = pd.Series(train, dtype="str"), pd.Series(new, dtype="str")
    fitted = dense(encoder.fit_transform(train))
    batch = dense(pickle.loads(pickle.dumps(encoder)).transform(new))
    assert np.isfinite(batch).all()
    assert batch.shape == (len(new), len(encoder.get_feature_names_out()))
    assert dense(encoder.transform(new[-1:])) == pytest.approx(batch[-1:], abs=1e-3)
    assert dense(encoder.transform(train)) == pytest.approx(fitted, abs=1e-3)


@pytest.fixture
def pictures():
    random = np.random.default_rng(0)
    pixels = (random.random((30, 3)) * [150, 70, 30] @ random.random((3, 16))).astype(np.uint8)
    for number, picture in enumerate(pixels):
        Image.fromarray(picture.reshape(4, 4)).save(f"{number}.png")
    return pd.Series([f"{number}.png" for number in range(30)]), pixels


def test_grey_and_enlarged_pictures_keep_one_copy_of_each_pixel(pictures):
    paths, pixels = pictures
    matrix = MediaEncoder(ImageDecoder(8, "rgb", 0, 100)).fit_transform(paths)
    centred = pixels - pixels.mean(axis=0)
    assert matrix == pytest.approx(centred / centred.std(), abs=1e-4)


def test_components_are_scikit_learns_pca(pictures):
    paths, pixels = pictures
    matrix = MediaEncoder(ImageDecoder(4, "grey", 0, 100), components=2).fit_transform(paths)
    expected = PCA(2).fit_transform(pixels)
    assert np.abs(matrix) == pytest.approx(np.abs(expected) / expected.std(), abs=1e-3)


def test_a_missing_file_is_the_training_mean_with_a_flag(pictures):
    paths, _ = pictures
    encoder = MediaEncoder(ImageDecoder(4, "grey", 0, 100)).fit(paths.mask(paths.index == 0))
    assert encoder.get_feature_names_out()[-1] == "missing"
    assert encoder.transform(pd.Series([None, "gone.png"])).tolist() == [[0] * 16 + [1]] * 2
