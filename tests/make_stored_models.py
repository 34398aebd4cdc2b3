"""Stores a small model of each family, step and column type, for later releases to open.

Run it once for a new store format, with that release installed: python tests/make_stored_models.py
"""

import contextlib
import shutil
import tempfile
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
from PIL import Image
from support.library import study_of
from support.media import clip, moving_square, tone
from support.signals import GRADES, mixed_table

from foldwise.tracking.store import FORMAT

ROWS = 60
TARGETS = {
    "regression": {"column": "regression"},
    "count": {"column": "count", "exposure": "days"},
    "binary": {"column": "binary"},
    "multiclass": {"column": "multiclass"},
    "ordinal": {"column": "ordinal", "order": GRADES},
}
TREES = {"n_estimators": 3}
FAMILIES = {
    "regression": {
        "linear": {},
        "lasso": {},
        "elastic_net": {},
        "ridge_auto": {},
        "polynomial": {"degree": 2},
        "spline": {},
        "knn": {},
        "kernel": {},
        "forest": TREES,
        "boosting": TREES,
    },
    "count": {"poisson": {}, "negative_binomial": {}, "boosting": TREES},
    "binary": {"logistic": {}, "lasso": {}, "kernel": {}, "knn": {}},
    "multiclass": {"logistic": {}, "spline": {}, "forest": TREES, "boosting": TREES},
    "ordinal": {"ordinal": {}, "logistic": {}, "forest": TREES, "boosting": TREES},
}
ENCODINGS = [
    "one_hot",
    "ordinal",
    "binary",
    "hashing",
    "leave_one_out",
    "target",
    "similarity",
    "codes",
]
PREPARATIONS = [
    *({"impute": method} for method in ["drop", "mean", "mode", "constant", "knn", "mice"]),
    {"impute": {"method": "median", "by": "group"}},
    *({"outliers": {"rule": r, "action": "clip"}} for r in ["iqr", "zscore", "mad", "quantile"]),
    *({"outliers": {"rule": rule, "action": "drop"}} for rule in ["isolation", "cook"]),
    *({"scale": method} for method in ["minmax", "maxabs", "robust", "power", "quantile"]),
    *({"encode": method} for method in ENCODINGS),
    {"encode": {"method": "map", "values": {"a": 0, "b": 2, "c": 1}}},
    {"encode": "sklearn.preprocessing:OrdinalEncoder"},
    {"steps": "sklearn.decomposition:PCA"},
]
COLUMNS = [
    {"day": {"type": "date"}, "paid": {"type": "boolean"}, "price": {"type": "number"}},
    *({"note": {"text": {"method": m, "dimensions": 3}}} for m in ["tfidf", "counts", "word2vec"]),
    {"picture": {"image": {"size": 2, "pca": 2}}},
    {"sound": {"type": "audio"}},
    {"clip": {"video": {"size": 1, "frames": 3}}},
]


def write_table():
    table = mixed_table(rows=ROWS).drop(columns="y")
    table = table.assign(**{kind: mixed_table(kind, ROWS)["y"] for kind in TARGETS})
    turn = np.arange(ROWS) % 4
    table = table.assign(
        days=turn + 1.0,
        amount=np.exp(table["regression"] / 3),
        day=pd.date_range("2024-01-01", periods=ROWS).strftime("%d/%m/%Y"),
        paid=np.where(turn % 2, "sí", "no"),
        price=[f"1.{row:03},5" for row in range(ROWS)],
        note=[f"the {grade} offer of shop {row % 7}" for row, grade in enumerate(table["ordinal"])],
        picture=[f"media/{i}.png" for i in turn],
        sound=[f"media/{i}.wav" for i in turn],
        clip=[f"media/{i}.mp4" for i in turn],
    )
    Path("media").mkdir()
    for i in range(4):
        frames = moving_square(np.random.default_rng(i), i % 2, i // 2, count=4)
        Image.fromarray(frames[0]).save(f"media/{i}.png")
        tone(f"media/{i}.wav", 200 * (i + 1), seconds=0.1)
        clip(f"media/{i}.mp4", frames)
    table.to_csv("table.csv", index=False)


def recipes():
    plain = {"features": ["x", "z", "group"], "target": "regression", "models": {"ridge": {}}}
    for kind, families in FAMILIES.items():
        for name, grid in families.items():
            yield plain | {"target": TARGETS[kind], "models": {name: grid}}
    yield plain | {"models": {"ridge": {}, "knn": {}, "boosting": TREES, "ensemble": {}}}
    for encoding in ["native", "native_target"]:
        yield plain | {"models": {"boosting": TREES}, "prepare": {"encode": encoding}}
    for prepare in PREPARATIONS:
        yield plain | {"prepare": prepare}
    for method in ["log", "sqrt", "boxcox"]:
        yield plain | {"target": "amount", "prepare": {"target": method}}
    for columns in COLUMNS:
        yield plain | {"features": ["x", *columns], "columns": columns}
    for kind, change in [("regression", False), ("regression", True), ("count", True)]:
        yield plain | {
            "target": {"column": kind, "kind": kind},
            "columns": {kind: {"lags": [1, 2], "rolling": [3]}},
            "forecast": {"change": change},
            "split": {"time": "day"},
        }


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"stored_models_format_{FORMAT}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_table()
        rows = pd.read_csv("table.csv", dtype=str)
        for number, recipe in enumerate(recipes()):
            model = study_of("table.csv", **recipe).predictor
            Path(f"{number:02}.pkl").write_bytes(cloudpickle.dumps(model))
            model.predict(rows).to_csv(f"{number:02}.csv", index=False)
        shutil.rmtree(".foldwise")
        shutil.make_archive(str(archive), "xztar", owner="root", group="root")
