import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import preprocessing
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from support.preparation import Prepared, plan, typed

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.search.engine import Candidate
from foldwise.search.fitted import fit_candidate
from foldwise.steps import learned, linear_units
from foldwise.steps.scaling.methods import SCALERS

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": RNG.lognormal(3, 1, 300), "b": RNG.normal(-5, 2, 300)})
SCALING = [name for name in SCALERS if name != "none"]


@pytest.mark.parametrize(
    ("scale", "peer"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("minmax", preprocessing.MinMaxScaler()),
        ({"method": "minmax", "interval": [-2, 5]}, preprocessing.MinMaxScaler((-2, 5))),
        ("maxabs", preprocessing.MaxAbsScaler()),
        ("robust", preprocessing.RobustScaler()),
        ("power", make_pipeline(preprocessing.StandardScaler(), preprocessing.PowerTransformer())),
        (
            {"method": "quantile", "distribution": "uniform"},
            preprocessing.QuantileTransformer(n_quantiles=200),
        ),
    ],
)
def test_scalers_equal_scikit_learns(scale, peer):
    expected = peer.fit(TABLE[:200]).transform(TABLE[200:])
    np.testing.assert_allclose(Prepared(TABLE[:200], scale=scale)(TABLE[200:]), expected, atol=1e-6)


@pytest.mark.parametrize("method", SCALING)
def test_a_constant_column_does_not_blow_up(method):
    X = pd.DataFrame({"flat": 0.1, "rounding": [0.1 + 0.2, 0.3] * 50})
    prepared = Prepared(X, scale=method)
    assert np.ptp(prepared.train, axis=0).max() < 1e-12
    assert prepared(X + 1).abs().max().max() < 12


@pytest.mark.parametrize("method", SCALING)
@given(st.integers(-200, 200))
def test_units_do_not_matter_however_tiny_or_huge(method, exponent):
    X = TABLE[:40]
    expected = Prepared(X, scale=method).train
    np.testing.assert_allclose(
        Prepared(X * 10.0**exponent, scale=method).train, expected, atol=1e-5
    )


@pytest.mark.parametrize("method", ["standard", "minmax", "robust", "power", "quantile"])
def test_a_small_signal_on_a_large_offset_is_kept(method):
    scaled = Prepared(1e9 + TABLE[["b"]] * 1e-4, scale=method).train["b"]
    assert scaled.std() > 0.1
    assert np.corrcoef(scaled, TABLE["b"])[0, 1] > 0.95


def test_scalers_report_what_they_learned():
    prepared = Prepared(TABLE, scale="power", columns={"b": {"scale": "quantile"}})
    table = learned(prepared.steps)["scaling"].set_index("feature")
    power = stats.yeojohnson_normmax(stats.zscore(TABLE["a"].to_numpy()))
    assert table.loc["a", "power"] == pytest.approx(power, abs=1e-4)
    assert table.loc["b", "median"] == pytest.approx(TABLE["b"].median())


def test_mostly_zero_columns():
    X = pd.DataFrame({"a": [0.0] * 18 + [-500, 1000]})
    assert Prepared(X, scale="maxabs").train["a"].tolist() == [0] * 18 + [-0.5, 1]
    assert Prepared(X, scale="robust").train["a"].std(ddof=0) == pytest.approx(1)


def test_indicators_are_left_alone_and_units_undo_the_rest():
    X = typed(TABLE.assign(on=TABLE["b"] > -5, c=list("xyz") * 100))
    prepared = Prepared(X, columns={"b": {"scale": "minmax"}})
    shift, scale = np.array(linear_units(prepared.steps)).T
    pd.testing.assert_frame_equal(prepared.train * scale + shift, Prepared(X, scale="none").train)
    assert scale.tolist() == pytest.approx([TABLE["a"].std(ddof=0), np.ptp(TABLE["b"]), 1, 1, 1])
    assert linear_units(Prepared(X, scale="power").steps)[:3] == [None, None, (0, 1)]


@pytest.mark.parametrize("method", ["log", "sqrt", "boxcox"])
@pytest.mark.parametrize("model", [LinearRegression(), ExtraTreesRegressor(20, random_state=0)])
def test_a_transformed_target_comes_back_without_bias(method, model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=8000)})
    mean = np.exp(3 + 0.5 * X["a"].to_numpy())
    y = mean * rng.lognormal(-0.32, 0.8, 8000)  # the plain inverse of the log is 27% too low
    (option,) = plan(X[:4000], y[:4000], {"target": method}).options("linear")
    chain = fit_candidate(Candidate(option.steps, model), Rows(X[:4000], y[:4000]), 0)
    assert chain.predict(X[4000:]).mean() == pytest.approx(mean[4000:].mean(), rel=0.06)


def test_box_cox_finds_scipys_power():
    y = np.random.default_rng(0).normal(10, 2, 300) ** 3
    table = learned(Prepared(TABLE, y, target="boxcox").steps)["target_transform"]
    assert table["power"][0] == pytest.approx(stats.boxcox(y)[1], abs=1e-3)


def test_zeros_get_one_added():
    y = np.arange(300.0)
    np.testing.assert_allclose(Prepared(TABLE, y, target="log").rows.y, np.log1p(y))


def test_transforms_that_the_target_rules_out_are_dropped_or_refused():
    y = TABLE["b"].to_numpy()
    assert len(plan(TABLE, y).options("linear", target=["none", "log"])) == 1
    assert len(plan(TABLE, y + 100).options("linear", target=["none", "log"])) == 2
    listed = plan(TABLE, y, {"target": ["none", "log"]})
    assert len(listed.options("linear")) == 1
    assert "has negative values" in str(listed.scaling.diagnosis.notices[-1])
    with pytest.raises(FoldwiseError, match="has negative values"):
        plan(TABLE, y, {"target": "log"})
