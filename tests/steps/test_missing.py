import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from support.preparation import Prepared, typed

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps import learned
from foldwise.steps.columns import Columns
from foldwise.steps.missing.knn import MOST_DONORS, Knn

NAN = np.nan


def correlated(n_rows, width, missing, seed=0):
    rng = np.random.default_rng(seed)
    full = rng.normal(size=(n_rows, 1)) + 0.5 * rng.normal(size=(n_rows, width))
    full = pd.DataFrame(full * 10.0 ** np.arange(width), columns=list("abcdefgh")[:width])
    return full, full.mask(rng.random(full.shape) < missing)


def filled(X, **impute):
    return Prepared(X, scale="none", impute={"flags": False, **impute})


@pytest.mark.parametrize(
    ("method", "strategy"),
    [("mean", "mean"), ("median", "median"), ("mode", "most_frequent"), ("constant", "constant")],
)
@given(st.lists(st.sampled_from([NAN, NAN, -3.5, 0.0, 1.0, 2.0, 8.0]), max_size=30))
def test_simple_fills_equal_scikit_learns(method, strategy, values):
    X = pd.DataFrame({"a": [2.5, *values]})
    expected = SimpleImputer(strategy=strategy).fit_transform(X)
    np.testing.assert_allclose(filled(X, method=method).train, expected)


def test_default_is_the_median_with_a_flag_and_blank_is_a_level():
    X = typed(pd.DataFrame({"a": [1, NAN, 3, 10], "b": [1, 2, 3, 4], "c": ["x", None, "y", "x"]}))
    prepared = Prepared(X, scale="none")
    assert prepared.names == ["a", "b", "c=y", "c=(blank)", "a:missing"]
    assert prepared.train.iloc[1].tolist() == [3, 2, 0, 1, 1]
    assert prepared(X.assign(b=NAN))["b"].tolist() == [2.5] * 4
    table = learned(prepared.steps)["imputation"].set_index("column")
    assert table.loc["a", ["fill", "gaps", "flag"]].tolist() == [3, 1, True]


@pytest.mark.parametrize("style", ["forest", "boosting"])
def test_trees_keep_their_gaps_unless_the_recipe_fills_them(style):
    X = pd.DataFrame({"a": [10, NAN, 30], "b": [NAN, 2, 4]})
    np.testing.assert_array_equal(Prepared(X, style=style).train, X)
    one = Prepared(X, style=style, columns={"a": {"impute": "mean"}}).train
    np.testing.assert_array_equal(one, [[10, NAN, 0], [20, 2, 1], [30, 4, 0]])


@pytest.mark.parametrize(
    ("method", "north", "overall"), [("mean", 4, 8), ("median", 1, 5.5), ("mode", 1, 1)]
)
def test_groups_fall_back_to_the_overall_value(method, north, overall):
    zones = ["n", "n", "n", "n", "s", "s", "w"]
    X = typed(pd.DataFrame({"a": [1, 1, 10, NAN, 20, NAN, NAN], "zone": zones}))
    prepared = filled(X, method=method, by="zone")
    assert prepared.train["a"].tolist() == [1, 1, 10, north, 20, 20, overall]
    new = typed(pd.DataFrame({"a": NAN, "zone": ["east", None, "s"]}))
    assert prepared(new)["a"].tolist() == [overall, overall, 20]


def test_groups_of_several_columns_equal_pandas():
    rng = np.random.default_rng(0)
    X = correlated(300, 1, 0.2)[1].assign(g=rng.choice(list("xyz"), 300), k=rng.integers(2, 5, 300))
    expected = X["a"].fillna(X.groupby(["g", "k"])["a"].transform("median"))
    np.testing.assert_allclose(filled(typed(X), by=["g", "k"]).train["a"], expected)


def test_mode_and_a_word_fill_categories():
    X = typed(pd.DataFrame({"c": ["x", "y", "y", None, "x", "x", None], "g": list("aaaabbb")}))
    assert filled(X, method="mode").train["c=y"].tolist() == [0, 1, 1, 0, 0, 0, 0]
    assert filled(X, method="mode", by="g").train["c=y"].tolist() == [0, 1, 1, 1, 0, 0, 0]
    assert filled(X, method="constant", value="z").train["c=z"].tolist() == [0, 0, 0, 1, 0, 0, 1]


def test_drop_takes_training_rows_only():
    X = typed(pd.DataFrame({"a": [1, NAN, 3, 5, 9], "c": ["x", "x", "y", "x", None]}))
    prepared = filled(X, method="drop")
    assert prepared.rows.y.tolist() == [0, 2, 3]
    assert prepared(X)["a"].tolist() == [1, 3, 3, 5, 9]
    assert Prepared(X, columns={"a": {"impute": "drop"}}).rows.y.tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize("method", ["mean", "median", "mode", "knn", "mice"])
def test_a_column_filled_in_one_row_fits_in_every_fold(method):
    X = pd.DataFrame({"rare": [7.0] + [NAN] * 19, "age": np.arange(20.0)})
    for train, held_out in KFold(5).split(X):
        prepared = filled(X.iloc[train], method=method)
        assert prepared.names == ["rare", "age"]
        assert prepared(X.iloc[held_out])["age"].tolist() == held_out.tolist()
        assert set(prepared.train["rare"]) == {7.0 if 0 in train else 0.0}


def test_knn_equals_scikit_learns_on_scaled_columns():
    X = correlated(400, 5, 0.1)[1]
    X.iloc[0] = NAN
    scaler = StandardScaler().fit(X)
    expected = scaler.inverse_transform(
        KNNImputer(n_neighbors=4).fit_transform(scaler.transform(X))
    )
    np.testing.assert_allclose(filled(X, method="knn", neighbors=4).train, expected, rtol=1e-9)


@pytest.mark.parametrize("n_rows", [200, MOST_DONORS + 500])
def test_knn_gives_the_same_value_in_euros_and_in_cents(n_rows):
    X = correlated(n_rows, 3, 0.02)[1].round(1).rename(columns={"c": "income"})
    euros = filled(X, method="knn").train
    cents = filled(X.assign(income=X["income"] * 100), method="knn").train
    np.testing.assert_allclose(cents.assign(income=cents["income"] / 100), euros, atol=1e-9)


def test_knn_memory_is_bounded():
    full, X = correlated(20_000, 8, 0.25)
    tracemalloc.start()
    result = filled(X, method="knn").train
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # all the distances would take 2.9 GB
    assert ((result - full) / full.std())[X.isna()].std().max() < 0.7


def test_knn_finds_donors_for_a_sparse_column_beyond_the_cap():
    X = pd.DataFrame({"a": np.arange(100_000.0), "b": NAN})
    X.loc[[10, 99_990], "b"] = [1.0, 2.0]

    knn = Knn(1).fit(Columns.of(X), ["b"])
    ends = Columns.of(X.iloc[[0, -1]])
    assert knn.fill(ends, {"b": np.array([True, True])})["b"].tolist() == [1, 2]


def test_mice_is_as_accurate_as_scikit_learns():
    full, X = correlated(1000, 5, 0.15)

    def error(result):
        return np.nanmean(((result - full) / full.std())[X.isna()] ** 2)

    standard = StandardScaler().fit(X)
    theirs = standard.inverse_transform(
        IterativeImputer(max_iter=30).fit_transform(standard.transform(X))
    )
    assert error(filled(X, method="mice").train) < 1.02 * error(theirs) < 0.45


@pytest.mark.parametrize("method", ["knn", "mice"])
def test_categories_are_filled_from_numbers_and_numbers_from_categories(method):
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, 600)
    full = typed(
        pd.DataFrame({"kind": np.array(list("xyz"))[kind], "a": 10 * kind + rng.normal(size=600)})
    )
    X = full.copy()
    X.loc[:59, "kind"] = None
    X.loc[60:119, "a"] = NAN
    result = filled(X, method=method).train
    np.testing.assert_array_equal(result["kind=y"] + 2 * result["kind=z"], kind)
    assert (result["a"] - full["a"]).abs().max() < 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"impute": "medain"}, "no imputation method 'medain'. Did you mean 'median'"),
        ({"impute": {"by": "zon"}}, "'zon' is not a feature. Did you mean 'zone'"),
        ({"impute": {"method": "knn", "by": "zone"}}, "prepare.impute.by has no effect"),
        ({"columns": {"zone": {"impute": "mean"}}}, "a category column has no mean"),
        ({"columns": {"a": {"impute": {"method": "constant", "value": "x"}}}}, "must be a number"),
        ({"impute": "drop"}, "leaves 1 of 3 training rows; 'a' is blank in 2"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(FoldwiseError, match=message):
        Prepared(typed(pd.DataFrame({"a": [1, NAN, NAN], "zone": list("nns")})), **settings)
