import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support.library import split_of, study_of
from support.signals import mixed_table

from foldwise.schemas.errors import FoldwiseError
from foldwise.training import sizing
from foldwise.training.artefacts import cv_results


@pytest.mark.parametrize(
    ("name", "estimator", "grid", "drop", "tolerance"),
    [
        ("ridge", Ridge(), {"alpha": [0.1, 10, 300]}, "first", 1e-9),
        ("lasso", Lasso(tol=1e-10), {"alpha": [0.001, 0.1, 0.5]}, "first", 1e-3),
        ("knn", KNeighborsRegressor(), {"n_neighbors": [1, 4, 15]}, None, 1e-9),
    ],
)
def test_a_recipes_fold_scores_are_scikit_learns(name, estimator, grid, drop, tolerance):
    prepare = {"impute": {"flags": False}}
    study = study_of(mixed_table(), "y", models={name: grid}, metric="mse", prepare=prepare)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["x", "z"]),
        (OneHotEncoder(drop=drop), ["group"]),
    )
    theirs = GridSearchCV(
        Pipeline([("columns", columns), ("model", estimator)]),
        {f"model__{key}": values for key, values in grid.items()},
        scoring="neg_mean_squared_error",
        cv=study.split.folds,
    ).fit(study.split.train.X, study.split.train.y)
    expected = [-theirs.cv_results_[f"split{fold}_test_score"] for fold in range(5)]
    ours = [entry.fold_scores for entry in study.selection.entries if entry.model == name]
    np.testing.assert_allclose(np.transpose(ours), expected, rtol=tolerance)


def test_one_se_takes_the_simplest_candidate_within_a_standard_error():
    models = {"ridge": {"alpha": np.geomspace(0.01, 1000, 21).tolist()}}
    best = study_of(mixed_table(), "y", models=models).selection
    simple = study_of(mixed_table(), "y", models=models, select="one_se").selection.best
    near = [e for e in best.entries[1:] if e.mean <= best.best.mean + best.best.se]
    assert simple.params["alpha"] == max(entry.params["alpha"] for entry in near)
    assert simple.params["alpha"] > best.best.params["alpha"]


@pytest.mark.parametrize(("neighbours", "flagged"), [([1, 2], True), ([1, 7, 100], False)])
def test_a_best_value_on_the_edge_is_flagged(neighbours, flagged):
    study = study_of(mixed_table(), "y", models={"knn": {"n_neighbors": neighbours}})
    assert any("edge" in notice.en for notice in study.selection.notices) == flagged


def test_a_failed_candidate_has_a_cause_and_no_score():
    study = study_of(mixed_table(), "y", models={"knn": {"n_neighbors": [5, 5000]}})
    failed = cv_results(study.selection).set_index("param_n_neighbors").loc[5000]
    assert (failed["status"], np.isnan(failed["mean"])) == ("failed", True)
    assert "n_neighbors" in failed["error"]
    assert study.selection.best.params == {"n_neighbors": 5}


def test_test_rows_steer_nothing():
    table = mixed_table().assign(id=[f"r{i}" for i in range(240)])
    first = study_of(table, "y", models="ridge,knn,ensemble")
    table.loc[first.split.test.ids, ["x", "y"]] *= -50
    second = study_of(table, "y", models="ridge,knn,ensemble")
    assert cv_results(first.selection).equals(cv_results(second.selection))
    assert first.predictor.predict(table).equals(second.predictor.predict(table))


def test_row_order_and_workers_change_nothing():
    table = mixed_table("binary")
    first = study_of(table, "y", effort="quick", compute={"workers": 1})
    shuffled = table.sample(frac=1, random_state=0)
    second = study_of(shuffled, "y", effort="quick", compute={"workers": 3})
    assert cv_results(first.selection).equals(cv_results(second.selection))
    assert first.predictor.predict(table).equals(second.predictor.predict(table))


def test_a_time_limit_keeps_a_model_and_names_what_it_skipped():
    study = study_of(mixed_table(), "y", time_limit=1e-6)
    assert study.selection.best.model == "ridge"
    assert any("skipped" in n.en and "boosting" in n.en for n in study.selection.notices)


def test_only_default_searches_run_on_a_sample(monkeypatch):
    monkeypatch.setitem(sizing.MOST_SEARCHED_ROWS, "standard", 90)
    default = split_of(mixed_table(), "y")
    written = split_of(mixed_table(), "y", models={"ridge": {"alpha": [1, 2]}})
    assert [len(held_out) for _, held_out in default.folds] == [30] * 3
    assert any("90 of the 192" in notice.en for notice in default.notices)
    assert sum(len(held_out) for _, held_out in written.folds) == 192


def test_a_job_too_large_for_memory_is_refused_with_an_estimate(monkeypatch):
    monkeypatch.setattr(sizing, "free_bytes", lambda: 100)
    with pytest.raises(FoldwiseError, match=r"needs about .* GB.*fewer `features`"):
        split_of(mixed_table(), "y")
