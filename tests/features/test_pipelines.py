"""Each kind of column through the whole search, and on to new rows."""

import pickle
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.brokers import redis_server
from support.library import study_of
from support.media import tone

EXAMPLES = Path(__file__).parents[2] / "examples"
LOGISTIC = {"logistic": {"C": 10}}
TREES = {"boosting": {"n_estimators": 40, "learning_rate": 0.2, "num_leaves": 8}}


def example(kind, **settings):
    folder = shutil.copytree(EXAMPLES / kind, kind, ignore=shutil.ignore_patterns("data"))
    runpy.run_path(str(Path(folder, "make_data.py")))
    return study_of(Path(folder, "recipe.yaml"), **settings)


def held_out(study):
    """The test rows, scored from their raw cells by the model as it would be stored."""
    raw = study.split.dataset.raw.take(study.split.test_frame.index)
    scored = pickle.loads(pickle.dumps(study.predictor)).predict(raw)
    return raw[study.split.target.column], scored["prediction"]


def accuracy(study):
    truth, predicted = held_out(study)
    return (truth.astype(str) == predicted.astype(str)).mean()


def rmse(study):
    test = study.split.test
    return np.sqrt(np.mean((study.model.predict(test.X) - test.y) ** 2))


@pytest.mark.parametrize(
    ("kind", "models", "least"),
    [
        ("text", LOGISTIC, 0.7),
        ("image", {"knn": {"n_neighbors": 3}}, 0.97),
        ("audio", LOGISTIC, 0.9),
        ("video", LOGISTIC, 0.9),
    ],
)
def test_the_examples_learn(kind, models, least):
    assert accuracy(example(kind, models=models, split={"folds": 2})) >= least


def test_the_series_example_beats_the_last_value():
    study = example("timeseries", models="ridge")
    test = study.split.test
    assert rmse(study) < 0.6 * np.sqrt(np.mean((test.X["co2_lag4"] - test.y) ** 2))
    assert "last_value" in [entry.model for entry in study.selection.leaders]


def test_the_stream_example_trains_on_all_that_was_drained(tmp_path, monkeypatch):
    with redis_server(tmp_path) as server:
        monkeypatch.setenv("REDIS_URL", server.url)
        server.send("deliveries", [b"{cut short"])
        study = example("stream", models="linear")
    assert (study.split.dataset.rows_read, len(study.split.dataset.frame)) == (201, 200)
    assert "is not JSON" in study.split.dataset.rejected["rule"].item()
    assert rmse(study) < 0.6 * study.split.test.y.std()


@pytest.mark.parametrize("kind", ["regression", "count"])
def test_predicting_the_change_lets_trees_follow_a_trend(kind):
    days = np.arange(400)
    sales = 50 + 2 * days + 30 * (days % 7 == 5) + np.random.default_rng(0).integers(0, 4, 400)
    frame = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=400), "sales": sales})
    settings = {"columns": {"sales": {"lags": [1, 7, 8]}}, "models": TREES}
    target = {"column": "sales", "kind": kind}
    searched = study_of(frame.sample(frac=1, random_state=0), target, **settings)
    levels = study_of(frame, target, forecast={"change": False}, **settings)
    assert searched.selection.best.params["change"] is True
    assert rmse(searched) < rmse(levels) / 5
    assert searched.split.train_frame["day"].max() < searched.split.test_frame["day"].min()

    days_ahead = pd.DataFrame({"day": ["2023-02-05", "2023-02-06"]})
    tomorrow, later = searched.predictor.predict(days_ahead).itertuples()
    assert tomorrow.prediction == pytest.approx(851.5, rel=0.02)
    assert pd.isna(tomorrow.problem)
    assert "history is lacking" in later.problem


@pytest.mark.parametrize("transforms", [["log"], ["none", "sqrt"]])
def test_a_series_that_also_falls_can_be_transformed_and_its_change_predicted(transforms):
    days = np.arange(300)
    sales = 100.5 * 1.01**days * (1 + 0.2 * (days % 7 == 5))
    frame = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=300), "sales": sales})
    settings = {"columns": {"sales": {"lags": [1, 7]}}, "prepare": {"target": transforms}}
    study = study_of(frame, "sales", models=TREES, forecast={"change": True}, **settings)
    assert sum(entry.model == "boosting" for entry in study.selection.entries) == len(transforms)
    assert all(np.isfinite(entry.mean) for entry in study.selection.entries)
    assert rmse(study) < 0.01 * sales[-1]


def test_classes_are_compared_with_what_followed_the_last_class():
    sky = np.array(["sun", "rain", "snow"])[np.arange(300) // 10 % 3]
    frame = pd.DataFrame({"hour": np.arange(300), "sky": sky})
    settings = {"columns": {"sky": {"lags": 1}}, "split": {"time": "hour"}, "metric": "accuracy"}
    study = study_of(frame, "sky", models=LOGISTIC, **settings)
    [last_value] = [entry for entry in study.selection.entries if entry.model == "last_value"]
    assert last_value.mean == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("models", [{"ridge": {}}, TREES])
def test_text_pictures_sound_and_numbers_mix_and_are_searched(models):
    random = np.random.default_rng(0)
    praised, bright, high, size = random.integers(0, 2, (4, 150))
    for level in (0, 1):
        Image.new("RGB", (9, 7), (200 * level, 0, 0)).save(f"{level}.png")
        tone(f"{level}.wav", 300 + 600 * level)
    words = np.where(praised, "a lovely bright flat", "one damp dark room")
    columns = {
        "advert": [f"{text} with {random.integers(999)} steps to the door" for text in words],
        "photo": [f"{level}.png" for level in bright],
        "street": [f"{level}.wav" for level in high],
        "size": size * 10,
        "price": praised + bright + high + size + random.normal(0, 0.05, 150),
    }
    settings = {
        "advert": {"text": {"method": ["tfidf", "word2vec"]}},
        "photo": {"image": {"size": [1, 2]}},
    }
    study = study_of(pd.DataFrame(columns), "price", columns=settings, models=models)
    tried = {
        (e.params["advert.method"], e.params["photo.size"]) for e in study.selection.entries[1:]
    }
    assert tried == {("tfidf", 1), ("tfidf", 2), ("word2vec", 1), ("word2vec", 2)}
    assert rmse(study) < 0.4  # without any one of the four columns, it is at least 0.5

    row = pd.DataFrame({"advert": [None], "photo": "gone.png", "street": "1.wav", "size": 10})
    [scored] = study.predictor.predict(row).itertuples()
    assert 1 < scored.prediction < 4
    assert scored.problem == "photo: gone.png is missing"


def test_a_sentence_model_understands_words_that_training_lacked():
    topics = {
        "food": ["pizza", "soup", "bread", "rice"],
        "sport": ["tennis", "golf", "rugby", "judo"],
    }
    rows = [(f"{start} {word}", topic) for topic, words in topics.items() for word in words
            for start in ("I like", "We talked about", "A day of", "Some more")]  # fmt: skip
    columns = {"note": {"text": {"model": "Xenova/all-MiniLM-L6-v2"}}}
    study = study_of(
        pd.DataFrame(rows, columns=["note", "topic"]), "topic", columns=columns, models=LOGISTIC
    )
    new = pd.DataFrame({"note": ["tasty noodles", "basketball match"]})
    assert study.predictor.predict(new)["prediction"].tolist() == ["food", "sport"]
