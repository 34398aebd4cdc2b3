"""Test scores on text, sound, pictures, clips and a series, from short recipes, over five seeds.

The folder holds text/banking77.csv, spoken_digits/labels.csv and timeseries/co2_weekly.csv.
"""

import argparse
import runpy
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
from media_speed import plain_mfccs
from PIL import Image
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from timing import print_header, print_row

from foldwise.evaluation.study import Split, Study
from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest_all, validate
from foldwise.steps import Preparation
from foldwise.training import stages

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"

Peer = Callable[[Split], np.ndarray]


def train(settings: dict[str, Any], seed: int) -> Study:
    recipe = load_recipe(settings, overrides={"split.seed": seed})
    split = stages.split(validate(combine(ingest_all(recipe), recipe), recipe), recipe)
    planners = (stages.handle_missing, stages.handle_outliers, stages.normalize, stages.encode)
    return stages.search(split, Preparation(*(plan(split) for plan in planners)))


def score(split: Split, predicted: np.ndarray) -> float:
    if not split.target.n_classes:
        return float(np.sqrt(np.mean((predicted - split.test.y) ** 2)))
    return float(
        np.mean((predicted.argmax(1) if predicted.ndim > 1 else predicted) == split.test.y)
    )


def fitted(column: str, *steps: Any) -> Peer:
    def peer(split: Split) -> np.ndarray:
        model = make_pipeline(*steps).fit(split.train.X[column], split.train.y)
        return model.predict(split.test.X[column])

    return peer


def logistic_on(read: Callable[[str], np.ndarray]) -> Peer:
    rows = FunctionTransformer(lambda paths: np.array([read(path) for path in paths]))
    return fitted("file", rows, StandardScaler(), LogisticRegression(max_iter=1000))


def generated(example: str) -> str:
    """Makes an example's data in the working folder."""
    Path(example).mkdir()
    runpy.run_path(str(shutil.copy(EXAMPLES / example / "make_data.py", example)))
    return f"{example}/data"


def cases(folder: Path) -> dict[str, tuple[dict[str, Any], str, Peer]]:
    return {
        "Banking77, accuracy": (
            {"sources": str(folder / "text/banking77.csv"), "target": "category"},
            "TF-IDF, ridge classifier",
            fitted(
                "text", TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), RidgeClassifier()
            ),
        ),
        "Spoken digits, accuracy": (
            {
                "sources": str(folder / "spoken_digits/labels.csv"),
                "target": {"column": "digit", "kind": "multiclass"},
            },
            "Kaldi MFCCs, logistic",
            logistic_on(plain_mfccs),
        ),
        "Digits as PNG, accuracy": (
            {"sources": generated("image"), "target": {"column": "label", "kind": "multiclass"}},
            "pixels, logistic",
            logistic_on(lambda path: np.ravel(Image.open(path))),
        ),
        "Clips by motion, accuracy": (
            {"sources": generated("video"), "target": "label"},
            "commonest class",
            lambda split: np.bincount(split.train.y).argmax(),
        ),
        "Weekly CO2, RMSE": (
            {
                "sources": str(folder / "timeseries/co2_weekly.csv"),
                "target": "co2",
                "columns": {"co2": {"lags": [1, 2, 52]}},
            },
            "last value",
            lambda split: split.test_frame["co2_lag1"].to_numpy(),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--quick", action="store_true", help="one seed")
    parser.add_argument("--only", default="", help="a part of one task's name")
    options = parser.parse_args()
    print_header("Task", "foldwise", "Range", "Peer", "Its score", "Seconds a run", "Chosen")
    with tempfile.TemporaryDirectory() as work, chdir(work):
        for name, (settings, peer_name, peer) in cases(options.folder).items():
            if options.only.lower() not in name.lower():
                continue
            start = time.perf_counter()
            studies = [train(settings, seed) for seed in range(1 if options.quick else 5)]
            seconds = (time.perf_counter() - start) / len(studies)
            ours = [score(s.split, s.model.predict(s.split.test.X)) for s in studies]
            theirs = np.mean([score(s.split, peer(s.split)) for s in studies])
            chosen = ", ".join(sorted({s.selection.best.model for s in studies}))
            figures = [f"{np.mean(ours):.3f}", f"{min(ours):.3f} to {max(ours):.3f}"]
            print_row([name, *figures, peer_name, f"{theirs:.3f}", f"{seconds:.1f}", chosen])


if __name__ == "__main__":
    main()
