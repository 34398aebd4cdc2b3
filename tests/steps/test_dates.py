import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support.preparation import Prepared


def dates(start, periods, step):
    return pd.DataFrame({"t": pd.date_range(start, periods=periods, freq=step)})


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_trees_get_the_calendars_fields(unit):
    X = dates("1968-12-25", 2000, "13h").astype(f"datetime64[{unit}]")
    t = X["t"].dt
    expected = [(X["t"] - pd.Timestamp(0)) / pd.Timedelta(days=1), t.month, t.day_of_year, t.day]
    features = Prepared(X, style="forest").train
    np.testing.assert_allclose(features, np.column_stack([*expected, t.day_of_week, t.hour]))


def test_a_linear_model_can_follow_trend_season_weekend_and_hour():
    X = dates("2020-01-01", 4000, "7h")
    t = X["t"].dt
    y = np.arange(4000) / 1000 + np.cos(2 * np.pi * t.day_of_year / 365.25) + (t.day_of_week >= 5)
    y = (y + np.sin(2 * np.pi * t.hour / 24)).to_numpy()
    prepared = Prepared(X[:3000], y[:3000])
    model = LinearRegression().fit(prepared.train, y[:3000])
    assert model.score(prepared(X[3000:]), y[3000:]) > 0.999


@pytest.mark.parametrize(
    ("periods", "step", "parts"),
    [
        (20, "YS", ["days"]),
        (40, "MS", ["days", "month", "day of year"]),
        (20, "D", ["days", "weekday"]),
        (72, "h", ["days", "hour"]),
    ],
)
def test_only_cycles_that_the_dates_go_through_are_used(periods, step, parts):
    names = Prepared(dates("2000-01-01", periods, step), style="forest").names
    assert names == [f"t:{part}" for part in parts]


def test_a_blank_date_is_a_gap_for_trees_and_the_flagged_mean_otherwise():
    X = pd.DataFrame({"t": pd.to_datetime(["1970-01-02", None, "1970-01-04"])})
    np.testing.assert_array_equal(Prepared(X, style="forest").train, [[1], [np.nan], [3]])
    np.testing.assert_array_equal(Prepared(X, scale="none").train, [[1, 0], [2, 1], [3, 0]])
