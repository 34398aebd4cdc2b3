import numpy as np
import pandas as pd
import pytest

from foldwise.features.clock import TOLERANCE, clock_for
from foldwise.schemas.errors import FoldwiseError

KEPT = np.delete(np.arange(40), [5, 17, 18, 30])
ONE_SERIES = np.zeros(len(KEPT), int)


def dates(frequency):
    return pd.Series(pd.date_range("2020-01-01", periods=40, freq=frequency)[KEPT], name="when")


@pytest.mark.parametrize(
    ("frequency", "name"),
    [
        ("15min", "15min"),
        ("h", "1h"),
        ("D", "1D"),
        ("B", "1 business day"),
        ("W", "7D"),
        ("28D", "28D"),
        ("MS", "1 month"),
        ("ME", "1 month"),
        ("QE", "3 months"),
        ("YS", "12 months"),
    ],
)
def test_the_period_is_found_though_some_are_missing_and_can_be_named(frequency, name):
    clock = clock_for(times := dates(frequency), ONE_SERIES, None)
    assert np.diff(clock.periods(times)) == pytest.approx(np.diff(KEPT))
    assert str(clock) == name
    assert clock_for(times, ONE_SERIES, name) == clock


def test_rounded_decimal_years_stay_twelve_periods_apart():
    times = pd.Series((1949 + KEPT / 12).round(3))
    periods = clock_for(times, ONE_SERIES, None).periods(times)
    assert periods - periods[0] == pytest.approx(KEPT, abs=TOLERANCE)


@pytest.mark.parametrize(
    ("period", "same"), [("day", "1D"), ("week", "7 days"), ("year", "4 quarters")]
)
def test_periods_have_plain_names(period, same):
    assert clock_for(dates("D"), ONE_SERIES, period) == clock_for(dates("D"), ONE_SERIES, same)


@pytest.mark.parametrize("period", ["soon", "0h", "-1 day", 7])
def test_a_period_that_is_no_length_of_time_is_refused(period):
    with pytest.raises(FoldwiseError, match=r"forecast\.period"):
        clock_for(dates("D"), ONE_SERIES, period)
