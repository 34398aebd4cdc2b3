"""Which columns predict where another is blank."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from foldwise.steps.columns import Columns, gaps_of, is_category, is_number
from foldwise.steps.design import MOST_LEVELS
from foldwise.steps.levels import Levels, count_levels

SIGNIFICANCE = 0.05
_BINS = 4
_FEWEST_EXPECTED = 5
_MOST_NAMED = 3


def gap_predictors(columns: Columns, names: list[str]) -> pd.DataFrame:
    """The strongest predictors of each named column's gaps, after Bonferroni's correction.

    Each is a chi-square test of the gap against the predictor's levels or quartiles. `strength`
    is the share of the gap's variance that they explain.
    """
    gaps = np.array([*(gaps_of(columns.data[name]) for name in names), np.ones(len(columns))])
    tallies = {
        predictor: _tally(gaps, values)
        for predictor, values in columns.data.items()
        if (is_number(values) or is_category(values)) and not gaps_of(values).all()
    }
    strength, p_values = _tests(list(tallies.values()))
    p_values *= np.count_nonzero(~np.isnan(p_values))
    predictors, gapped = np.nonzero(p_values < SIGNIFICANCE)
    found = pd.DataFrame(
        {
            "column": pd.Index(names).take(gapped),
            "predictor": pd.Index(tallies).take(predictors),
            "strength": strength[predictors, gapped],
            "p_value": p_values[predictors, gapped],
        }
    ).sort_values("strength", ascending=False)
    return found.groupby("column").head(_MOST_NAMED).reset_index(drop=True)


def _tally(marks: np.ndarray, values: Any) -> np.ndarray:
    """For each group of the known values, its total of each row of `marks`."""
    known = ~gaps_of(values)
    groups = _groups(values[known])
    members = np.zeros((groups.max() + 1, len(known)))
    members[groups, known] = 1
    return members @ marks.T


def _tests(tallies: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Strengths and p-values by predictor and column; NaN where there is too little to test.

    A predictor's tally has a line for each group: its gaps in each column, then its rows.
    """
    lengths = [len(tally) for tally in tallies]
    total = partial(np.add.reduceat, indices=np.cumsum([0, *lengths[:-1]]))
    blank, rows = np.hsplit(np.vstack(tallies), [-1])
    share = total(blank) / total(rows)
    expected = np.repeat(share, lengths, axis=0)
    # Groups that expect too few gaps are merged, as the chi-square law would not hold for them.
    few = rows * np.minimum(expected, 1 - expected) < _FEWEST_EXPECTED
    terms, counted = _terms(blank * ~few, rows * ~few, expected)
    merged_term, merged = _terms(total(blank * few), total(rows * few), share)
    statistic, df = total(terms) + merged_term, total(counted) + merged - 1
    return statistic / total(rows), np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)


def _terms(blank: np.ndarray, rows: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's term of the statistic, and whether it is large enough to count."""
    counted = rows * np.minimum(share, 1 - share) >= _FEWEST_EXPECTED / 2
    variance = np.where(counted, rows * share * (1 - share), np.inf)
    return (blank - rows * share) ** 2 / variance, counted


def _groups(values: Any) -> np.ndarray:
    if is_category(values):
        return Levels(count_levels(values), max_levels=MOST_LEVELS).locate(values)
    ordered = np.sort(values)
    cuts = ordered[np.arange(1, _BINS) * len(values) // _BINS]
    # A highest value that fills a quartile gets its own group, as a lowest one does anyway.
    top = values == ordered[-1] if cuts[-1] == ordered[-1] else 0
    return np.searchsorted(cuts, values) + top
