import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.tree import DecisionTreeRegressor
from support.library import study_of
from support.signals import mixed_table, target_of

from foldwise.models.family import FAMILIES
from foldwise.schemas.errors import FoldwiseError

KINDS = ["regression", "count", "binary", "multiclass", "ordinal"]
SMALL_GRIDS = {
    "boosting": {"n_estimators": [20, 60], "learning_rate": 0.1},
    "forest": {"n_estimators": 15, "min_samples_leaf": 5},
    "kernel": {"max_iter": 5},
    "elastic_net": {"alpha": [0.01]},
    "lasso": {"alpha": [0.01]},
}


def scores(study):
    return {entry.model: entry.mean for entry in study.selection.leaders}


@pytest.mark.parametrize("kind", KINDS)
def test_every_family_beats_the_baseline_on_each_kind_it_claims(kind):
    names = [name for name, family in FAMILIES.items() if kind in family.kinds and family.style]
    models = {name: SMALL_GRIDS.get(name, {}) for name in names}
    metric = "rmse" if kind == "count" else None
    study = study_of(
        mixed_table(kind), target_of(kind), models=models, metric=metric, split={"folds": 3}
    )
    found = scores(study)
    baseline = found.pop("baseline")
    assert sorted(name for name, score in found.items() if score < 0.9 * baseline) == sorted(names)


def test_a_linear_model_never_predicts_a_negative_count():
    study = study_of(mixed_table("count"), target_of("count"), models="linear")
    far = pd.DataFrame({"x": [-30.0], "z": [0.0], "group": ["a"]})
    assert study.predictor.predict(far)[["prediction", "lower"]].to_numpy().tolist() == [[0, 0]]


def test_exposure_is_an_offset():
    table = mixed_table("count")[["x", "y"]].assign(years=np.resize([0.5, 1, 4], 240))
    target = {"column": "y", "exposure": "years"}
    study = study_of(table, target, models={"poisson": {"alpha": 0}}, split={"test": 0})
    theirs = PoissonRegressor(alpha=0, tol=1e-10).fit(
        table[["x"]], table.y / table.years, table.years
    )
    found = study.predictor.predict(table)["prediction"]
    np.testing.assert_allclose(found, theirs.predict(table[["x"]]) * table.years, rtol=1e-5)
    unexposed = study.predictor.predict(table.head(1).assign(years=0)).iloc[0]
    assert np.isnan(unexposed["prediction"])
    assert "years" in unexposed["problem"]


def test_weights_are_used_and_a_model_without_them_says_so():
    table = mixed_table()[["x", "y"]].assign(w=np.resize([100, 900, 5000], 240))
    study = study_of(table, "y", weight="w", models="linear,knn", split={"test": 0})
    theirs = LinearRegression().fit(table[["x"]], table.y, table.w).predict(table[["x"]])
    np.testing.assert_allclose(study.predictor.predict(table)["prediction"], theirs)
    assert any("cannot take weights" in notice.en for notice in study.selection.notices)


def test_a_high_degree_on_raw_units_is_fitted_exactly():
    year = np.linspace(1900, 2020, 60)
    table = pd.DataFrame({"year": year, "y": ((year - 1950) / 60) ** 9})
    study = study_of(
        table, "y", models={"polynomial": {"degree": 9}}, prepare={"scale": {"method": "none"}}
    )
    np.testing.assert_allclose(study.predictor.predict(table)["prediction"], table.y, atol=1e-8)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_default_penalties_follow_the_targets_units(model):
    table = mixed_table().assign(id=[f"r{i}" for i in range(240)])
    plain, in_millions = (
        scores(study_of(table.assign(y=table.y * unit), "y", models=model))[model] / unit
        for unit in (1, 1e6)
    )
    assert in_millions == pytest.approx(plain, rel=1e-6)


@pytest.mark.parametrize("given", ["sklearn.tree:DecisionTreeRegressor", DecisionTreeRegressor()])
def test_a_users_own_estimator_is_searched(given):
    study = study_of(mixed_table(), "y", models={"tree": {"estimator": given, "max_depth": [1, 4]}})
    assert study.selection.best.params["max_depth"] == 4


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ("rigde", "Did you mean 'ridge'?"),
        ("logistic", "does not suit the regression target"),
        (
            {"ridge": {"alhpa": [1]}},
            "models.ridge: unknown parameter 'alhpa'. Did you mean 'alpha'",
        ),
        ({"boosting": {"num_leafs": 3}}, "Did you mean 'num_leaves'?"),
        ({"ridge": {"alpha": []}}, "empty list"),
        ({"knn": {"n_neighbors": [5000]}}, "Every model failed"),
        ("baseline", "at least one model"),
    ],
)
def test_a_wrong_model_is_refused_with_the_remedy(models, message):
    with pytest.raises(FoldwiseError) as error:
        study_of(mixed_table(), "y", models=models)
    assert message in str(error.value)
