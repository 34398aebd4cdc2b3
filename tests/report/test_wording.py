import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.report.axis import linear_axis
from foldwise.report.wording import number, percent, ratio


def read(text):
    plain = text.replace("−", "-").replace("\N{NARROW NO-BREAK SPACE}", "")
    return float(plain.replace("k", "e3").replace("M", "e6"))


@given(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False, width=32))
def test_a_number_keeps_three_digits(value):
    assert read(number(value)) == pytest.approx(value, rel=0.005, abs=0)


def test_a_ratio_near_one_is_told_from_it():
    ratios = [0.999976, 1.00214, 1.203, 6.2711, 0.0412, 1, math.nan]
    expected = ["0.999976", "1.0021", "1.203", "6.271", "0.0412", "1.000", "–"]
    assert [ratio(each) for each in ratios] == expected


def test_a_share_is_not_rounded_to_none_or_all():
    shares = [0, 0.0001, 0.042, 0.5, 0.996, 0.99999, 1, math.nan]
    assert [percent(s) for s in shares] == [
        "0%",
        "<0.1%",
        "4.2%",
        "50%",
        "99.6%",
        ">99.9%",
        "100%",
        "–",
    ]


@given(st.integers(-1000, 1000), st.integers(0, 1000), st.integers(-12, 12))
def test_ticks_read_as_the_values_they_mark(start, length, power):
    axis = linear_axis("", [start * 10.0**power, (start + length) * 10.0**power])
    places, texts = zip(*axis.ticks, strict=True)
    assert 2 <= len(places) <= 7
    assert [read(text) for text in texts] == pytest.approx(places, rel=1e-6, abs=0)
