"""Random recipes on awkward tables give a right result or a clear error, never a traceback."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support.library import study_of
from support.signals import mixed_table, target_of

from foldwise.evaluation.evaluate import evaluate
from foldwise.evaluation.explain import explain
from foldwise.models.family import FAMILIES
from foldwise.report import render_report
from foldwise.schemas.errors import FoldwiseError
from foldwise.training.artefacts import write_artefacts

KINDS = ["regression", "count", "binary", "multiclass", "ordinal"]
WORDS = ["el", "la", "que", "de", "en", "un"]
SPLITS = [
    {},
    {"test": 0},
    {"folds": 2, "repeats": 2},
    {"validation": 0.3},
    {"group": "shop", "folds": 3},
    {"time": "day", "folds": 3, "gap": 1},
    {"group": "shop", "time": "day", "folds": 2},
    {"folds": "loo"},
]
PREPARATION = {
    "impute": ["drop", "mean", "mode", "constant", "knn", "mice"],
    "scale": ["none", "minmax", "maxabs", "robust", "power", "quantile"],
    "encode": ["ordinal", "binary", "hashing", "leave_one_out", "target", "similarity"],
}
METRICS = {
    "regression": ["rmse", "mae", "r2"],
    "count": ["poisson_deviance", "rmse"],
    "binary": ["log_loss", "roc_auc", "f1", "mcc", "accuracy"],
    "multiclass": ["log_loss", "roc_auc", "f1", "balanced_accuracy"],
    "ordinal": ["rps", "kappa", "accuracy"],
}
QUICK = {
    "boosting": {"n_estimators": [3, 8]},
    "forest": {"n_estimators": 5},
    "kernel": {"max_iter": 3},
    "lasso": {"alpha": [0.01, 0.1]},
    "elastic_net": {"alpha": [0.1]},
}


def awkward_table(random, kind, rows):
    table = mixed_table(kind, rows, seed=random.integers(1000))
    odd = {
        "constant": 7,
        "empty": np.nan,
        "once": np.where(np.arange(rows) == 1, 3.0, np.nan),
        "mostly zero": (random.random(rows) < 0.1) * random.normal(size=rows),
        "huge [€]": random.lognormal(20, 4, rows).round(),
        "tiny": random.normal(size=rows) * 1e-9,
        "x again": table["x"] * 2,
        "<b>flag</b>": random.choice(["sí", "no", ""], rows),
        "código": [f"{code:04d}" for code in random.integers(0, rows, rows)],
        "note": [" ".join(random.choice(WORDS, 12)) for _ in range(rows)],
    }
    table = table.assign(**{name: odd[name] for name in odd if random.random() < 0.3})
    table["shop"] = random.choice(list("ABCDEFGH"), rows)
    table["day"] = pd.Timestamp("2024-01-13") + pd.to_timedelta(random.integers(0, 90, rows), "D")
    table["w"] = random.integers(0, 5, rows)
    table["y"] = table["y"].mask(random.random(rows) < 0.04)
    return table


def random_settings(random, kind, rows):
    def pick(choices):
        return choices[random.integers(len(choices))]

    names = [name for name, family in FAMILIES.items() if kind in family.kinds and family.style]
    chosen = [str(name) for name in random.choice([*names, "ensemble"], 3, replace=False)]
    prepare = {stage: {"method": pick(methods)} for stage, methods in PREPARATION.items()}
    rule = pick(["iqr", "zscore", "mad", "quantile"])
    prepare["outliers"] = {"rule": rule, "action": pick(["clip", "drop", "impute"])}
    return {
        "models": {name: QUICK.get(name, {}) for name in chosen},
        "split": pick(SPLITS if rows < 20 else SPLITS[:-1]),
        "prepare": {stage: spec for stage, spec in prepare.items() if random.random() < 0.5},
        "metric": pick(METRICS[kind]),
        "select": pick(["best", "one_se"]),
        "language": pick(["en", "es"]),
        **({"weight": "w"} if random.random() < 0.25 else {}),
    }


def check_random_recipe(seed, folder):
    """The error's message, or None after a run whose results agree with each other."""
    random = np.random.default_rng(seed)
    kind, rows = KINDS[seed % 5], int(random.choice([9, 16, 60, 150, 150]))
    table = awkward_table(random, kind, rows)
    path = folder / "table.csv"
    spanish = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "encoding": "cp1252"}
    table.to_csv(path, index=False, **(spanish if seed % 2 else {}))
    try:
        study = study_of(path, target_of(kind), **random_settings(random, kind, rows))
    except FoldwiseError as error:
        return str(error)
    evaluation, explanation = evaluate(study), explain(study)
    write_artefacts(study, evaluation, explanation, folder)
    assert "<b>flag</b>" not in render_report(study, evaluation, explanation)
    split, dataset = study.split, study.split.dataset
    assert len(dataset.frame) + dataset.rows_set_aside == rows
    assert not set(split.train.ids) & set(split.test.ids)
    # The stored model, given the table that was saved, repeats the run's own test score.
    answers = pickle.loads(pickle.dumps(study.predictor)).predict(table)
    assert answers["prediction"].notna().all()
    shares = answers.filter(like="probability_").to_numpy()
    prediction = shares if split.target.n_classes else answers["prediction"].to_numpy()
    if len(split.test):
        test, labels = split.test, answers["prediction"].iloc[split.test.ids]
        chosen = pd.Index(split.target.classes).get_indexer(labels) if shares.size else None
        score = split.metric.score(test.y, prediction[test.ids], test.weight, chosen)
        assert score == pytest.approx(evaluation.test[split.metric.name], rel=1e-6, nan_ok=True)
    return None


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_fifty_random_recipes(tmp_path):
    errors = [message for seed in range(50) if (message := check_random_recipe(seed, tmp_path))]
    assert len(errors) < 10
    assert all(len(message) < 600 for message in errors)
