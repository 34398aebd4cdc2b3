"""From the recipe's lists to the pipelines that are searched."""

import json

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
)
from support.preparation import Prepared, apply, every_method, fit, mixed_table, plan, typed

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.prepare import PrepareSpec
from foldwise.steps import check_prepared, feature_origins

X, Y = mixed_table(60)


def params(prepare, columns=None, style="linear", **defaults):
    return [option.params for option in plan(X, Y, prepare, columns).options(style, **defaults)]


def test_lists_are_searched_and_single_values_are_not_reported():
    found = params(
        {"impute": ["mean", "knn"], "scale": "robust"}, {"size": {"encode": ["dummy", "target"]}}
    )
    assert found == [
        {"impute": impute, "size.encode": encode}
        for impute in ("mean", "knn")
        for encode in ("dummy", "target")
    ]


def test_a_setting_multiplies_only_the_methods_that_take_it():
    assert params({"impute": {"method": ["median", "knn"], "neighbors": [3, 9]}}) == [
        {"impute": "median"},
        {"impute": "knn", "impute.neighbors": 3},
        {"impute": "knn", "impute.neighbors": 9},
    ]
    assert params({"outliers": {"rule": ["iqr", "mad"], "action": ["keep", "clip"]}}) == [
        {"outliers.action": "keep"},
        {"outliers.rule": "iqr", "outliers.action": "clip"},
        {"outliers.rule": "mad", "outliers.action": "clip"},
    ]


def test_the_recipe_overrides_a_models_defaults():
    defaults = {"scale": "quantile", "encode": "target", "target": ["none", "log"]}
    explicit = {"scale": "minmax", "encode": "binary", "target": "none"}
    assert params({}, **defaults) == [{"target": "none"}, {"target": "log"}]
    (option,) = plan(X, Y, explicit).options("linear", **defaults)
    np.testing.assert_array_equal(fit(option.steps, X, Y)[1].X, Prepared(X, Y, **explicit).train)


@pytest.mark.parametrize(
    ("encode", "dtypes"),
    [("native_target", ["category", "float64"]), ("target", ["float64"]), ("codes", ["float64"])],
)
def test_the_encodings_for_boosting(encode, dtypes):
    (option,) = plan(X[["colour"]], Y).options("boosting", encode=encode)
    assert list(map(str, pd.DataFrame(fit(option.steps, X[["colour"]], Y)[1].X).dtypes)) == dtypes


@pytest.mark.parametrize("name", every_method())
def test_steps_that_claim_to_keep_the_span_allow_exact_leave_one_out(name):
    table = X[["income", "age", "colour", "size"]]
    (option,) = plan(table, Y, every_method()[name]).options("linear")
    fitted, rows = fit(option.steps, table, Y)
    claimed = all(step.keeps_span for step in fitted)
    assert claimed or name != "default"
    for row in range(8 * claimed):
        rest = np.arange(60) != row
        refitted, others = fit(option.steps, table[rest], Y[rest])
        honest = LinearRegression().fit(others.X, others.y).predict(apply(refitted, table[~rest]))
        shortcut = LinearRegression().fit(rows.X[rest], Y[rest]).predict(rows.X[~rest])
        assert shortcut == pytest.approx(honest)


def test_the_steps_work_in_a_scikit_learn_pipeline():
    (option,) = plan(X, Y, {"outliers": "clip"}).options("linear")
    pipeline = clone(make_pipeline(*option.steps, Ridge())).fit(X, Y)
    features = Prepared(X, Y, outliers="clip").train
    np.testing.assert_allclose(pipeline.predict(X), Ridge().fit(features, Y).predict(features))


def add_ratio(frame):
    return frame.assign(ratio=frame["debt"] / frame["age"])


def test_own_steps_by_name_are_searched_and_get_complete_rows_even_for_trees():
    prepare = {"steps": [{"step": "sklearn.decomposition:PCA", "params": {"n_components": [2, 3]}}]}
    options = plan(X, Y, prepare).options("boosting")
    assert [option.params for option in options] == [{"step.n_components": n} for n in (2, 3)]
    expected = PCA(3).fit_transform(Prepared(X, Y, style="distance").train)
    np.testing.assert_allclose(fit(options[1].steps, X, Y)[1].X, expected, atol=1e-8)


@pytest.mark.parametrize("step", [add_ratio, FunctionTransformer(add_ratio)])
def test_own_steps_at_the_start_see_the_typed_table(step):
    prepared = Prepared(X, steps=[{"step": step, "at": "start"}], scale="none")
    np.testing.assert_allclose(prepared(X)["ratio"], X["debt"] / X["age"])


def test_an_own_step_cannot_write_into_shared_rows():
    fitted, _ = fit(
        plan(X, Y, {"steps": [StandardScaler(copy=False)]}).options("linear")[0].steps, X, Y
    )
    shared = apply(fitted[:-1], X)
    before = shared.copy()
    fitted[-1].transform(shared)
    np.testing.assert_array_equal(shared, before)


def test_a_live_step_is_stored_by_name_and_loads_again():
    live = PrepareSpec(steps=[MinMaxScaler((2, 5)), {"step": np.sqrt}])
    stored = json.loads(live.model_dump_json(exclude_unset=True))
    assert stored["steps"][1]["step"] == "numpy:sqrt"
    features = Prepared(X[["age"]], **stored).train["age"]
    assert [features.min(), features.max()] == pytest.approx(np.sqrt([2, 5]))


def test_an_own_encoder_for_one_column():
    columns = {"size": {"encode": "sklearn.preprocessing:OrdinalEncoder"}}
    prepared = Prepared(X[["size"]], columns=columns)
    np.testing.assert_array_equal(prepared.train.iloc[:, 0], X["size"] == "small")


def test_features_trace_back_through_later_steps_whatever_their_names():
    table = typed(pd.DataFrame({"size: m2": [1, 2, 4], "<0>": ["a, b", "c", "c"]}))
    steps = Prepared(
        table, steps=[PolynomialFeatures(interaction_only=True, include_bias=False)]
    ).steps
    assert feature_origins(steps).to_numpy().tolist() == [
        ["size: m2", "size: m2"],
        ["<0>=c", "<0>"],
        ["size: m2 <0>=c", "size: m2, <0>"],
    ]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_the_prepared_matrix_is_checked(bad):
    prepared = Prepared(X[["age", "debt"]])
    prepared.rows.X[3, 1] = bad
    with pytest.raises(FoldwiseError, match="feature 'debt' has blank or infinite values"):
        check_prepared(prepared.steps, prepared.rows.X)


@pytest.mark.parametrize(
    ("prepare", "error", "message"),
    [
        ({"scale": "standrad"}, FoldwiseError, "Did you mean 'standard'"),
        ({"encode": ["dummy", "hasing"]}, FoldwiseError, "Did you mean 'hashing'"),
        ({"target": "lgo"}, FoldwiseError, "no target transform 'lgo'"),
        ({"scale": {"interval": [0, 2]}}, FoldwiseError, "scale.interval has no effect"),
        ({"steps": ["nowhere:Step"]}, FoldwiseError, "Cannot load 'nowhere:Step'"),
        ({"steps": [LinearRegression()]}, FoldwiseError, "not a scikit-learn transformer"),
        ({"steps": [{"step": PCA, "params": {"k": 2}}]}, FoldwiseError, "cannot be set up"),
        ({"scale": []}, ValidationError, "at least one value"),
        ({"scale": {"metod": "minmax"}}, ValidationError, "Did you mean 'method'"),
        ({"scale": {"method": "minmax", "interval": [1, 1]}}, ValidationError, "low below high"),
    ],
)
def test_bad_settings_are_refused_before_the_search(prepare, error, message):
    with pytest.raises(error, match=message):
        plan(X, Y, prepare)
