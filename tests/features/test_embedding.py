import numpy as np
import pandas as pd
import pytest

from foldwise.features import embedding
from foldwise.features.cache import Cache
from foldwise.features.embedding import find_model
from foldwise.features.encoders import SentenceEncoder
from foldwise.schemas.errors import FoldwiseError

NAME = "Xenova/all-MiniLM-L6-v2"
DISK = Cache(durable=True)


@pytest.fixture
def folder(tmp_path):
    """The model as a user would keep it."""
    model = find_model(NAME)
    (folder := tmp_path / "model").mkdir()
    (folder / "model.onnx").symlink_to(model.weights)
    (folder / "tokenizer.json").write_bytes((model.folder / "tokenizer.json").read_bytes())
    return folder


def test_similarities_are_those_that_sentence_transformers_publishes():
    # From the quick start of sentence-transformers, for all-MiniLM-L6-v2.
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    lovely, sunny, stadium = find_model(NAME).embed(texts, DISK).values()
    found = [lovely @ sunny, lovely @ stadium, sunny @ stadium]
    assert found == pytest.approx([0.6660, 0.1046, 0.1411], abs=2e-4)


def test_a_vector_does_not_depend_on_its_batch_and_is_computed_once(tmp_path, monkeypatch):
    texts = ["short", *("word " * n for n in range(2, 30)), "very long " * 5000]
    together = find_model(NAME).embed(texts, DISK, workers=1)
    with monkeypatch.context() as patch:
        patch.setattr(embedding, "_runner", None)
        assert np.array_equal(find_model(NAME).embed(texts, DISK)["short"], together["short"])
    (tmp_path / ".foldwise/cache/features.db").unlink()
    assert find_model(NAME).embed(["short"], DISK)["short"] == pytest.approx(
        together["short"], abs=1e-5
    )


def test_a_folder_gives_the_same_features_until_it_changes(folder):
    texts = pd.Series(["my card is late", None, "refund please"])
    encoder = SentenceEncoder(str(folder)).fit(texts)
    assert np.array_equal(encoder.transform(texts), SentenceEncoder(NAME).fit_transform(texts))
    with (folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    with pytest.raises(FoldwiseError, match="has changed since this model was trained"):
        encoder.transform(texts)


def test_a_model_reads_no_more_tokens_than_it_was_trained_on(folder):
    texts = pd.Series([f"my card is {end}" for end in ("late", "broken")] + ["refund please"])
    unlimited = SentenceEncoder(str(folder)).fit(texts)
    before = unlimited.transform(texts)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 5}')
    late, broken, _ = SentenceEncoder(str(folder)).fit_transform(texts)  # two tokens are marks
    assert late == pytest.approx(broken, abs=1e-5)
    assert before[0] != pytest.approx(before[1], abs=1e-2)
    assert np.array_equal(unlimited.transform(texts), before), "a fitted model keeps its limit"


@pytest.mark.parametrize(
    ("name", "message"),
    [("model.onnx", "not a usable ONNX"), ("tokenizer.json", "not a tokenizer")],
)
def test_damaged_and_missing_files_are_named(folder, name, message):
    (folder / name).unlink()
    with pytest.raises(FoldwiseError, match=r"needs tokenizer\.json and"):
        find_model(str(folder))
    (folder / name).write_text("damaged")
    with pytest.raises(FoldwiseError, match=message):
        find_model(str(folder)).embed(["text"], DISK)


def test_an_impossible_name_is_refused():
    with pytest.raises(FoldwiseError, match="is not a folder and could not be fetched"):
        find_model("not/a/valid name")
