"""Nothing about a held-out row reaches what is fitted for it."""

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from support.preparation import apply, every_method, fit, mixed_table, plan, typed

from foldwise.rows import Rows
from foldwise.schemas.split import ComputeSpec
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import executor_for

METHODS = every_method()
MODELS = {
    "linear": Ridge(),
    "distance": KNeighborsRegressor(3),
    "boosting": LGBMRegressor(n_estimators=15, min_child_samples=2, n_jobs=1, verbose=-1),
}


def search(X, y, prepare, folds, styles):
    """Planned on all rows, as in a run, and then fitted fold by fold."""
    preparation = plan(X, y, prepare)
    candidates = [Candidate(o.steps, MODELS[s]) for s in styles for o in preparation.options(s)]
    with executor_for(ComputeSpec(workers=1)) as executor:
        outcomes = cross_predict(
            candidates,
            Rows(X, y),
            folds,
            n_classes=0,
            executor=executor,
            keep_models=range(len(candidates)),
        )
    assert [outcome.error for outcome in outcomes] == [None] * len(candidates)
    return outcomes


def assert_no_better_than_baseline(outcome, y, folds):
    gains = np.concatenate(
        [
            (y[held] - y[train].mean()) ** 2 - (y[held] - predicted) ** 2
            for (train, held), predicted in zip(folds, outcome.held_out, strict=True)
        ]
    )
    assert gains.mean() < 3 * gains.std() / np.sqrt(len(gains))


@pytest.mark.parametrize("name", METHODS)
def test_changing_held_out_rows_changes_nothing_fitted(name):
    X, y = mixed_table(150)
    X = X.drop(columns="empty")
    folds = [(np.arange(100), np.arange(100, 150))]
    changed, other_y = X.copy(), y.copy()
    changed.iloc[100:] = mixed_table(150, seed=5)[0].drop(columns="empty").iloc[100:]
    changed.loc[100:, ["income", "debt"]] *= 1000
    changed.loc[100:120, ["age", "size"]] = None
    changed.loc[140:, "colour"] = "blue"
    other_y[100:] = 1e6 * y[:50]
    other_y[149] = 0

    def fitted(features, target):
        outcomes = search(features, target, METHODS[name], folds, ["linear", "boosting"])
        models = [outcome.models[0] for outcome in outcomes]
        return [joblib.hash(model.steps) for model in models], [m.predict(X) for m in models]

    (steps, predictions), (other_steps, others) = fitted(X, y), fitted(changed, other_y)
    assert steps == other_steps
    np.testing.assert_array_equal(predictions, others)


@pytest.mark.parametrize("name", METHODS)
def test_no_method_beats_the_baseline_on_noise(name):
    X, y = mixed_table(240)
    X = X.drop(columns="empty")
    if name != "encode-map":
        X["shop"] = pd.Categorical([f"shop {row // 2}" for row in range(240)])
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    for outcome in search(X, y, METHODS[name], folds, MODELS):
        assert_no_better_than_baseline(outcome, y, folds)


def test_no_combination_beats_the_baseline_on_noise():
    X, y = mixed_table(240)
    X["shop"] = pd.Categorical([f"shop {row // 2}" for row in range(240)])
    prepare = {
        "impute": ["median", "knn", "mice"],
        "outliers": {"rule": "cook", "action": ["keep", "drop"]},
        "encode": ["target", "leave_one_out"],
        "scale": ["standard", "quantile"],
        "target": ["none", "log"],
    }
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    outcomes = search(X, y, prepare, folds, ["linear", "distance"])
    assert len(outcomes) == 96
    for outcome in outcomes:
        assert_no_better_than_baseline(outcome, y, folds)


@pytest.mark.parametrize(
    ("style", "curved"),
    [("boosting", False), ("forest", False), ("distance", False), ("linear", True)],
)
def test_leave_one_out_does_not_hand_the_label_to_a_flexible_model(style, curved):
    rng = np.random.default_rng(0)
    X = typed(pd.DataFrame({"level": rng.choice(list("abcde"), 6000)}))
    y = rng.integers(0, 2, 6000)
    preparation = plan(X[:4000], y[:4000], {"encode": "leave_one_out"}, kind="binary")

    def aucs(option):
        fitted, rows = fit(option.steps, X[:4000], y[:4000])
        model = LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1).fit(rows.X, rows.y)
        sides = [(rows.y, rows.X), (y[4000:], apply(fitted, X[4000:]))]
        return [roc_auc_score(truth, model.predict_proba(side)[:, 1]) for truth, side in sides]

    assert aucs(*preparation.options(style, curved=curved)) == pytest.approx([0.5, 0.5], abs=0.06)
    assert aucs(*preparation.options("linear"))[0] > 0.9, "the exact codes would have leaked"
