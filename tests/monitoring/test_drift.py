from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, ks_2samp

from foldwise.monitoring.bins import Bins
from foldwise.monitoring.drift import changes
from foldwise.monitoring.reference import Profile
from foldwise.monitoring.watch import FALSE_ALARM_RATE, Watch


def awkward(rows, rng):
    return pd.DataFrame(
        {
            "skewed": rng.lognormal(0, 2, rows),
            "mostly_zero": rng.exponential(1, rows) * (rng.random(rows) < 0.1),
            "gappy": np.where(rng.random(rows) < 0.4, np.nan, rng.normal(size=rows)),
            "flag": (rng.random(rows) < 0.03).astype(float),
            "few": pd.Categorical(rng.choice(list("abc"), rows, p=[0.7, 0.29, 0.01])),
            "even": pd.Categorical(rng.integers(0, 100, rows).astype(str)),
            "long_tail": pd.Categorical(rng.zipf(1.2, rows).astype(str)),
        }
    )


def drifted(before, *chunks):
    watch = Watch({name: Profile.of(values) for name, values in before.items()})
    for chunk in chunks:
        watch.add(chunk)
    rows = watch.rows(0.1, FALSE_ALARM_RATE / before.shape[1])
    return {row["column"]: row for row in rows if row["drifted"]}


@pytest.mark.parametrize(("trained", "new"), [(60, 5), (100, 3000), (1000, 20), (1000, 1000)])
def test_quiet_on_fresh_rows_from_the_same_distribution(trained, new):
    rng = np.random.default_rng(trained + new)
    assert not any(drifted(awkward(trained, rng), awkward(new, rng)) for _ in range(30))


def test_each_kind_of_change_is_found_in_its_own_column_only():
    rng = np.random.default_rng(0)
    now = awkward(600, rng)
    now["skewed"] *= 4
    now["mostly_zero"] = now["mostly_zero"].mask(rng.random(600) < 0.3)
    now["few"] = pd.Categorical(np.where(rng.random(600) < 0.25, "z", now["few"]))
    found = drifted(awkward(1000, rng), now)
    assert set(found) == {"skewed", "mostly_zero", "few"}
    assert found["skewed"]["drifted"].startswith("values")
    assert found["mostly_zero"]["drifted"].startswith("blanks")
    assert "new levels" in found["few"]["drifted"]
    assert found["few"]["new_levels"] == "z"


@pytest.mark.parametrize("value", [-5.0, 5.0])
def test_a_constant_that_changes_in_either_direction_is_found(value):
    assert drifted(pd.DataFrame({"x": [0.0] * 50}), pd.DataFrame({"x": [value] * 50}))


def test_a_trifling_shift_in_a_huge_batch_is_no_alert():
    rng = np.random.default_rng(0)
    before, now = (pd.DataFrame({"x": rng.normal(mean, 1, 200_000)}) for mean in (0, 0.05))
    assert not drifted(before, now)


def test_later_dates_are_no_alert():
    years = [pd.DataFrame({"day": pd.date_range(year, periods=300)}) for year in ("2020", "2021")]
    assert not drifted(*years)


def test_shift_is_the_kolmogorov_smirnov_distance_and_p_is_fishers():
    rng = np.random.default_rng(1)
    old, new = pd.Series(rng.poisson(2, 500) * 1.0), pd.Series(rng.poisson(3, 300) * 1.0)
    bins = Bins.of(old)
    found = changes(bins, bins.tally(old), bins.tally(new))
    assert found["values"].shift == pytest.approx(ks_2samp(old, new).statistic)

    old[:50], new[:60] = np.nan, np.nan
    found = changes(bins, bins.tally(old), bins.tally(new))
    one_sided = fisher_exact([[60, 240], [50, 450]], alternative="greater").pvalue
    assert found["blanks"].p_value == pytest.approx(2 * one_sided)


@given(cuts=st.lists(st.integers(0, 200), max_size=4))
def test_chunks_give_the_answer_of_the_whole(cuts):
    rng = np.random.default_rng(0)
    before, now = awkward(300, rng), awkward(200, rng).assign(skewed=1.0)
    now["few"] = pd.Categorical(rng.choice(list("axyz"), 200))
    edges = [0, *sorted(cuts), 200]
    chunks = [now.iloc[a:b] for a, b in pairwise(edges)]
    assert drifted(before, *chunks) == drifted(before, now) != {}


@given(st.lists(st.one_of(st.integers(-5, 5).map(float), st.just(np.nan)), min_size=1))
def test_edges_are_numpys_quantiles_and_cells_include_their_upper_edge(values):
    column = pd.Series([0.5, *values])
    present, bins = column.dropna(), Bins.of(column)
    quantiles = np.quantile(present, np.linspace(0, 1, 21), method="inverted_cdf")
    assert bins.edges[1:] == np.unique(quantiles).tolist()
    cells = np.bincount(np.searchsorted(bins.edges, present), minlength=len(bins.edges) + 1)
    assert bins.tally(column).tolist() == [*cells, 0, column.isna().sum()]
