import numpy as np
import pandas as pd
import pytest

from foldwise.features.encoders import WordVectorEncoder
from foldwise.features.word_vectors import read_vectors, train_vectors
from foldwise.schemas.errors import FoldwiseError

VECTORS = {"Gato": [1, 0.5], "gato": [9, 9], "niño": [-1, 2], "felino": [1, 0.5]}
LINES = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
BINARY = b"".join(
    f"{w} ".encode() + np.array(v, "<f4").tobytes() + b"\n" for w, v in VECTORS.items()
)


def test_words_used_alike_get_like_vectors_though_they_never_meet():
    texts = [f"the {pet} {does}" for pet in ("cat", "dog") for does in ("eats meat", "sleeps well")]
    texts += [
        f"the {car} {does}" for car in ("van", "bus") for does in ("needs fuel", "stops here")
    ]
    words = sorted({word for text in texts for word in text.split()})
    vectors = dict(zip(words, train_vectors(texts, words, 8), strict=True))
    assert vectors["cat"] @ vectors["dog"] > 0.99
    assert vectors["cat"] @ vectors["bus"] < 0.5


@pytest.mark.parametrize(
    ("name", "content"),
    [("glove.txt", LINES), ("word2vec.vec", b"4 2\n" + LINES), ("word2vec.bin", b"4 2\n" + BINARY)],
)
def test_each_file_format_is_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    words, vectors = read_vectors(str(tmp_path / name), limit=3)
    assert (words, vectors.tolist()) == (["gato", "nino"], [[1, 0.5], [-1, 2]])


def test_a_files_vectors_cover_unseen_words_and_travel_with_the_model(tmp_path):
    (file := tmp_path / "glove.txt").write_bytes(LINES)
    encoder = WordVectorEncoder(str(file)).fit(pd.Series(["un gato", "un niño"]))
    file.unlink()
    cat, feline, child = encoder.transform(pd.Series(["gato", "felino", "niño"]))
    assert feline == pytest.approx(cat)
    assert feline == pytest.approx(-child)


@pytest.mark.parametrize("content", [b"", b"a 1 2\nb 1\n", b"just words\n", b"a\nb\n", b"9 2\nab"])
@pytest.mark.parametrize("name", ["bad.txt", "bad.bin"])
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FoldwiseError, match="does not hold word vectors"):
        read_vectors(str(tmp_path / name), 10)
