import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import dataset_of
from support.library import split_of

from foldwise.features import add_history
from foldwise.schemas.errors import FoldwiseError

STATISTICS = ["mean", "std", "min", "max", "median"]


def shops(days=60, seed=0):
    random = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [["north", "south"], pd.date_range("2024-01-01", periods=days)], names=["shop", "day"]
    )
    columns = {name: random.normal(size=len(index)) for name in ("sales", "price")}
    columns["sky"] = random.choice(["sun", "rain"], len(index))
    return pd.DataFrame(columns, index).reset_index()


def lagged(frame, columns, forecast=None, **settings):
    forecast = {"by": "shop"} | (forecast or {}) if "shop" in frame else forecast
    settings = {"target": "sales", "columns": columns, "forecast": forecast} | settings
    return add_history(*dataset_of(frame, settings))


@pytest.mark.parametrize("horizon", [1, 3])
def test_lags_and_windows_match_pandas_on_the_full_calendar(horizon):
    frame = shops().sample(frac=0.8, random_state=0).reset_index(drop=True)
    spec = {"lags": [3, 7], "rolling": 5, "statistics": STATISTICS}
    dataset, _, _ = lagged(frame, {"sales": spec}, {"horizon": horizon})
    for shop, rows in dataset.frame.groupby("shop"):
        sales = frame[frame["shop"] == shop].set_index("day")["sales"].sort_index().asfreq("D")
        last, window = sales.ffill().shift(horizon), sales.shift(horizon).rolling(5, min_periods=1)
        expected = {f"sales_{s}5": window.agg(s).fillna(last) for s in STATISTICS}
        expected["sales_std5"] = window.std(ddof=0).fillna(0)
        expected |= {f"sales_lag{n}": sales.ffill().shift(n).fillna(last) for n in (horizon, 3, 7)}
        assert sorted(rows["day"]) == list(sales.dropna().index.intersection(last.dropna().index))
        for name, values in expected.items():
            assert rows[name].to_numpy() == pytest.approx(values[rows["day"]].to_numpy()), name


@given(cut=st.integers(10, 55), horizon=st.integers(1, 5), seed=st.integers(1, 99))
def test_changing_the_future_changes_no_earlier_feature(cut, horizon, seed):
    frame, other = shops(), shops(seed=seed)
    moment = frame["day"].iloc[cut]
    changed = frame.mask(frame["day"] >= moment, other.assign(sales=other["sales"] * 1e6), axis=0)
    spec = {"lags": [1, 7], "rolling": [3, 10], "statistics": STATISTICS}
    columns = {"sales": spec, "price": spec, "sky": {"lags": 2}}
    before, after = (lagged(each, columns, {"horizon": horizon})[0] for each in (frame, changed))

    unaware = before.frame["day"] < moment + pd.Timedelta(days=horizon)
    old, new = (each.frame[each.features] for each in (before, after))
    pd.testing.assert_frame_equal(old[unaware], new[unaware], check_exact=True)
    assert (old["sales_max3"] != new["sales_max3"])[~unaware].any() or unaware.all()


def test_the_split_is_forced_into_time_order_with_a_gap():
    _, recipe, _ = lagged(shops(), {"sales": {"lags": 1}}, {"horizon": 4})
    assert (recipe.split.time, recipe.split.gap) == ("day", 3)


def test_a_period_longer_than_the_step_between_rows_is_kept_to_the_hour():
    hours = np.arange(200)
    frame = pd.DataFrame(
        {"hour": pd.Timestamp("2024") + pd.to_timedelta(hours, "h"), "sales": hours}
    )
    dataset, recipe, _ = lagged(frame, {"sales": {"lags": 2}}, {"period": "day"})
    assert (dataset.frame["sales"] - dataset.frame["sales_lag1"] == 24).all()
    assert recipe.split.gap == 23


def test_no_fit_knows_a_target_within_the_horizon_when_rows_become_more_frequent():
    days = np.r_[7 * np.arange(140), 980 + np.arange(100)]
    frame = pd.DataFrame({"day": days, "sales": np.random.default_rng(0).normal(size=240)})
    settings = {"columns": {"sales": {"lags": 2}}, "split": {"time": "day"}}
    split = split_of(frame, "sales", forecast={"period": 7, "horizon": 2}, **settings)
    train, test = split.train_frame["day"].to_numpy(), split.test_frame["day"].to_numpy()
    for fitted, held_out in [(train, test), *((train[a], train[b]) for a, b in split.folds)]:
        assert fitted.max() <= held_out.min() - 14


def test_split_group_names_the_series_also_when_the_resolved_recipe_is_run_again():
    settings = {"target": "sales", "columns": {"sales": {"lags": 1}}, "split": {"group": "shop"}}
    first, recipe, _ = add_history(*dataset_of(shops(), settings))
    again, _, history = add_history(*dataset_of(shops(), recipe.model_dump(exclude_unset=True)))
    assert (history.by, recipe.split.group) == (["shop"], None)
    pd.testing.assert_frame_equal(first.frame[first.features], again.frame[again.features])


@pytest.mark.parametrize(
    ("lags", "forecast", "kept"),
    [([1], {}, True), ([1], {"horizon": 1}, False), ([0, 1], {"horizon": 1}, True)],
)
def test_under_a_horizon_a_lagged_column_is_not_known_in_advance(lags, forecast, kept):
    dataset, _, _ = lagged(shops(), {"price": {"lags": lags}}, forecast)
    assert ("price" in dataset.features) == kept
    assert "sales_lag1" not in dataset.features


def test_a_row_without_a_target_still_gives_history_and_first_rows_are_counted():
    frame = pd.DataFrame({"t": [1, 2, 3, 4], "sales": [1.5, None, 3.5, 4.5], "price": [5, 6, 7, 8]})
    columns = {"sales": {"lags": 1}, "price": {"lags": 1}}
    dataset, _, _ = lagged(frame, columns, split={"time": "t"})
    assert dataset.frame[["sales_lag1", "price_lag1"]].to_numpy().tolist() == [[1.5, 6], [3.5, 7]]
    assert dataset.rows_set_aside == len(dataset.rejected) == 2


@pytest.fixture(scope="module")
def scoring():
    """A history of the first 50 days, and the features that training on all 60 would give."""
    frame = shops()
    columns = {"sales": {"lags": [2, 9], "rolling": 12}, "sky": {"lags": 3}}
    everything = lagged(frame, columns, {"horizon": 2})[0].frame
    early = frame[frame["day"] < "2024-02-20"].reset_index(drop=True)
    history = pickle.loads(pickle.dumps(lagged(early, columns, {"horizon": 2})[2]))
    return history, everything[everything["day"] >= "2024-02-20"]


def test_the_stored_tail_serves_rows_up_to_the_horizon_and_later_rows_are_told(scoring):
    history, expected = scoring
    found, problem = history.extend(expected[history.inputs])
    near = expected["day"] <= "2024-02-21"
    pd.testing.assert_frame_equal(found[history.added][near], expected[history.added][near])
    assert problem.isna().tolist() == near.tolist()
    last = expected[expected["day"] == "2024-02-21"].set_index("shop")["sales_lag2"]
    assert found["sales_lag2"][~near].tolist() == last[found["shop"][~near]].tolist()
    assert len(history.tails["sales"]) <= 2 * 14


def test_the_rows_given_extend_the_history_in_any_order(scoring):
    history, expected = scoring
    expected = expected.sample(frac=1, random_state=0)
    found, problem = history.extend(expected[[*history.inputs, *history.optional]])
    pd.testing.assert_frame_equal(found[history.added], expected[history.added])
    assert problem.isna().all()


def test_new_series_blank_times_and_times_before_the_tail_have_no_history(scoring):
    history, _ = scoring
    days = pd.to_datetime(["2024-02-20", None, "2024-01-05", "2024-02-20"])
    rows = pd.DataFrame({"shop": ["east", "north", "north", "north"], "day": days}, [7, 7, 3, 1])
    found, problem = history.extend(rows)
    assert found["sales_lag2"].isna().tolist() == [True, True, True, False]
    assert problem.str.contains("no history").tolist() == [True, True, True, False]
    assert history.extend(rows[:0])[0].empty


@pytest.mark.parametrize(
    ("frame", "columns", "settings", "message"),
    [
        (shops().drop(columns="shop"), {"sales": {"lags": 1}}, {}, "forecast.by"),
        (shops().drop(columns="day"), {"sales": {"lags": 1}}, {}, "set split.time"),
        (shops(), {"sales": {"lags": 0}}, {}, "the answer itself"),
        (shops(), {"sky": {"rolling": 3}}, {}, "has no rolling statistics"),
        (shops().assign(sales_lag1=1), {"sales": {"lags": 1}}, {}, "'sales_lag1', which exists"),
        (shops(), {"sales": {"lags": 1}}, {"split": {"folds": "loo"}}, "folds in time order"),
        (shops(), {"sales": {"lags": 1}}, {"split": {"time": "sky"}}, "dates or numbers"),
        (shops(), {}, {"forecast": {"period": "month"}}, "Several rows fall within one period"),
        (shops(), {}, {"forecast": {"horizon": 99}}, "No row has earlier values"),
    ],
)
def test_what_cannot_be_lagged_is_refused(frame, columns, settings, message):
    with pytest.raises(FoldwiseError, match=message):
        lagged(frame, columns, **settings)
