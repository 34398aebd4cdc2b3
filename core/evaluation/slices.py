"""Metrics within the values of a column."""

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import Metric, why_undefined
from foldwise.evaluation.sample import Sample

BLANK = "(blank)"
OTHER = "(other)"
_MOST_LEVELS = 60
_MOST_DISTINCT_NUMBERS = 12
_RANGES = 4


def slice_table(sample: Sample, column: pd.Series, metrics: list[Metric]) -> pd.DataFrame:
    """A row for each value or range of the column; `note` says why a metric is missing."""
    records = []
    slices = _slices(column.reset_index(drop=True))
    for value, positions in slices.groupby(slices, observed=True).indices.items():
        part = sample.take(np.asarray(positions))
        scores = {metric.name: metric.of(part) for metric in metrics}
        note = why_undefined(part) if np.isnan(list(scores.values())).any() else None
        about = {"column": column.name, "value": value, "rows": len(positions)}
        records.append(about | scores | {"note": note})
    return pd.DataFrame(records)


def _slices(column: pd.Series) -> pd.Series:
    is_measured = column.dtype.kind in "fM"
    if is_measured and column.nunique() > _MOST_DISTINCT_NUMBERS:
        return _with_blank(_ranges(column))
    levels = column.astype("category").cat.remove_unused_categories()
    if is_measured:
        levels = levels.cat.rename_categories(_exact)
    rare = levels.value_counts().index[_MOST_LEVELS:]
    if len(rare):
        kept = levels.cat.categories.difference(rare, sort=False).union([OTHER], sort=False)
        levels = levels.cat.set_categories(kept).mask(levels.isin(rare), OTHER)
    return _with_blank(levels)


def _ranges(column: pd.Series) -> pd.Series:
    """Quartiles. Ties stay together, so a column of mostly zeros gives the zeros and the rest."""
    edges = column.quantile(np.arange(1, _RANGES) / _RANGES, interpolation="lower")
    quarter = pd.Series(edges.searchsorted(column)).where(column.notna())
    ends = column.groupby(quarter).agg(["min", "max"])
    names = [" – ".join(dict.fromkeys(map(_exact, pair))) for pair in ends.itertuples(index=False)]
    return quarter.astype("category").cat.rename_categories(names)


def _exact(value: float | pd.Timestamp) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0")


def _with_blank(levels: pd.Series) -> pd.Series:
    return levels.cat.set_categories(levels.cat.categories.union([BLANK], sort=False)).fillna(BLANK)
