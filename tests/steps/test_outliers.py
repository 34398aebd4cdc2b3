import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from support.preparation import Prepared, plan, typed

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps import learned
from foldwise.steps.columns import Columns
from foldwise.steps.outliers.cook import influence
from foldwise.steps.outliers.methods import RULES

VALUES = np.random.default_rng(0).standard_t(2, 500)
QUARTILES = np.quantile(VALUES, [0.25, 0.75])
SIDES = np.array([-1, 1])


def treated(X, y=None, **outliers):
    return Prepared(X, y, scale="none", outliers=outliers)


@pytest.mark.parametrize(
    ("rule", "limits"),
    [
        ("iqr", QUARTILES + SIDES * 1.5 * stats.iqr(VALUES)),
        ("zscore", VALUES.mean() + SIDES * 3 * VALUES.std()),
        (
            "mad",
            np.median(VALUES) + SIDES * 3.5 * stats.median_abs_deviation(VALUES, scale="normal"),
        ),
        ("quantile", np.quantile(VALUES, [0.01, 0.99])),
    ],
)
def test_each_action_uses_the_textbook_limits(rule, limits):
    X, new = pd.DataFrame({"a": VALUES}), pd.DataFrame({"a": [-1e6, 0.5, 1e6]})
    inside = (limits[0] <= VALUES) & (limits[1] >= VALUES)

    clipped = treated(X, rule=rule, action="clip")
    np.testing.assert_allclose(clipped(new)["a"], [limits[0], 0.5, limits[1]])
    assert learned(clipped.steps)["outlier_limits"]["beyond"][0] == (~inside).sum()

    dropped = treated(X, rule=rule, action="drop")
    np.testing.assert_array_equal(dropped.rows.y, np.flatnonzero(inside))
    pd.testing.assert_frame_equal(dropped(new), new)

    median = np.median(VALUES[inside])
    blanked = treated(X, rule=rule, action="impute")(new)
    np.testing.assert_allclose(blanked, [[median, 1], [0.5, 0], [median, 1]])


def test_outliers_are_kept_by_default():
    np.testing.assert_array_equal(treated(pd.DataFrame({"a": VALUES})).train["a"], VALUES)


@pytest.mark.parametrize("action", ["drop", "clip", "impute"])
@pytest.mark.parametrize("rule", RULES)
def test_zero_spread_and_mostly_zero_columns_survive(rule, action):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"flat": 4.0, "claims": 0.0, "rare": 0.0, "fee": 0.0}, index=range(1000))
    X.loc[:99, "claims"] = rng.normal(500, 50, 100)
    X.loc[[200, 201], "rare"] = 1.0
    X.loc[[300, 301], "fee"] = 25.0
    train = treated(X, rng.normal(size=1000), rule=rule, action=action).train
    assert set(train["flat"]) == {4}
    assert (train["claims"] > 300).sum() >= 70
    assert train["rare"].max() == 1
    assert train["fee"].max() == 25


def test_a_wild_value_among_mostly_zeros_is_still_caught():
    X = pd.DataFrame({"claims": [0.0] * 90 + [*range(100, 109), 1e6]})
    clipped = treated(X, action="clip").train["claims"]
    assert clipped[:99].tolist() == X["claims"][:99].tolist()
    assert clipped[99] == 113.5


def test_cooks_distance_equals_statsmodels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=80), "b": VALUES[:80], "c": rng.choice(list("xyz"), 80)})
    y = X["a"].to_numpy() + VALUES[100:180]
    truth = sm.OLS(y, sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))).fit()
    distance, leverage = influence(Columns.of(typed(X)), y)
    np.testing.assert_allclose(distance, truth.get_influence().cooks_distance[0], rtol=1e-8)
    np.testing.assert_allclose(leverage, truth.get_influence().hat_matrix_diag, rtol=1e-8)
    kept = treated(typed(X), y, rule="cook", action="drop").rows.y
    np.testing.assert_array_equal(kept, y[distance <= 4 / 80])


def test_isolation_drops_a_row_that_is_odd_in_no_single_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.uniform(-1, 1, (400, 1)) + rng.normal(0, 0.02, (400, 4)), columns=list("abcd")
    )
    X.iloc[7] = [0.9, -0.9, 0.9, -0.9]
    kept = treated(X, rule="isolation", action="drop").rows.y
    assert 7 not in kept
    assert len(kept) == 396


def test_dropping_never_removes_a_class():
    X = pd.DataFrame({"amount": [*range(40), 1000, 2000, 3000]}, dtype=float)
    y = np.array([0] * 41 + [1, 1])
    rows = Prepared(X, y, kind="binary", outliers="drop").rows
    assert np.bincount(rows.y).tolist() == [40, 2]


def test_columns_have_their_own_rule_and_action():
    X = pd.DataFrame({name: [1, 2, 3, 4, 100] for name in "abc"}, dtype=float)
    columns = {"b": {"outliers": "keep"}, "c": {"outliers": {"threshold": 3}}}
    last = Prepared(X, columns=columns, scale="none", outliers="clip").train.iloc[-1]
    assert last.tolist() == [7, 100, 10]


def test_target_codes_after_a_drop_are_those_of_a_fresh_table():
    X = typed(pd.DataFrame({"a": [1, 900, 2, 3, 4, 5], "c": list("xyxyxy")}))
    y, rest = np.array([3.0, 50, 1, 4, 8, 6]), [0, 2, 3, 4, 5]
    for method in ("target", "leave_one_out"):
        dropped = Prepared(X, y, outliers="drop", encode=method)
        fresh = Prepared(X.iloc[rest].reset_index(drop=True), y[rest], encode=method)
        pd.testing.assert_frame_equal(dropped.train, fresh.train)
        pd.testing.assert_frame_equal(dropped(X), fresh(X))


def test_the_diagnosis_lists_extreme_and_influential_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 1, (100, 2)), columns=["a", "b"])
    X.loc[10, "a"] = 40
    y = X["b"].to_numpy() + rng.normal(0, 0.01, 100)
    y[10], y[55] = X["b"][10], 9
    tables = plan(X, y).outliers.diagnosis.tables
    assert tables["extreme_rows"][["row", "column", "value"]].to_numpy().tolist() == [[11, "a", 40]]
    assert 56 in tables["influential_rows"]["row"][:2].tolist()
    assert tables["limits"][["column", "below", "above"]].to_numpy().tolist() == [["a", 0, 1]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outliers": {"rule": "iqrr"}}, "Did you mean 'iqr'"),
        ({"outliers": {"rule": "quantile", "threshold": 1.5}}, "must be below 0.5"),
        ({"columns": {"c": {"outliers": "clip"}}}, "only numbers have outliers"),
        ({"outliers": {"rule": "zscore", "threshold": 0.01, "action": "drop"}}, "leaves 0 of 4"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(FoldwiseError, match=message):
        Prepared(typed(pd.DataFrame({"a": [1, 2, 4, 8], "c": list("xxyy")})), **settings)
