"""Which columns predict where another is blank."""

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
    gaps = np.array([gaps_of(columns.data[name]) for name in names], float)
    tests = [
        (name, predictor, *result)
        for predictor, values in columns.data.items()
        if is_number(values) or is_category(values)
        for name, result in zip(names, _tests(gaps, values), strict=True)
        if not np.isnan(result[1])
    ]
    table = pd.DataFrame(tests, columns=["column", "predictor", "strength", "p_value"])
    table["p_value"] *= len(table)
    found = table[table["p_value"] < SIGNIFICANCE].sort_values("strength", ascending=False)
    return found.groupby("column").head(_MOST_NAMED).reset_index(drop=True)


def _tests(gaps: np.ndarray, values: Any) -> list[tuple[float, float]]:
    """(strength, p-value) for each row of `gaps`; NaN where there is too little to test."""
    known = ~gaps_of(values)
    if not known.any():
        return [(np.nan, np.nan)] * len(gaps)
    groups = _groups(values[known])
    members = np.zeros((len(known), groups.max() + 1))
    members[known, groups] = 1
    rows, blank = members.sum(0), gaps @ members
    share = blank.sum(1, keepdims=True) / len(groups)
    # Groups that expect too few gaps are merged, as the chi-square law would not hold for them.
    enough = rows * np.minimum(share, 1 - share) >= _FEWEST_EXPECTED
    sizes = np.column_stack([rows * enough, (rows * ~enough).sum(1)])
    excess = np.column_stack([blank * enough, (blank * ~enough).sum(1)]) - sizes * share
    counted = sizes * np.minimum(share, 1 - share) >= _FEWEST_EXPECTED / 2
    variance = np.where(counted, sizes * share * (1 - share), np.inf)
    statistic, df = (excess**2 / variance).sum(1), counted.sum(1) - 1
    p_values = np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)
    return list(zip(statistic / len(groups), p_values, strict=True))


def _groups(values: Any) -> np.ndarray:
    if is_category(values):
        return Levels(count_levels(values), max_levels=MOST_LEVELS).locate(values)
    ordered = np.sort(values)
    cuts = ordered[np.arange(1, _BINS) * len(values) // _BINS]
    # A highest value that fills a quartile gets its own group, as a lowest one does anyway.
    top = values == ordered[-1] if cuts[-1] == ordered[-1] else 0
    return np.searchsorted(cuts, values) + top
