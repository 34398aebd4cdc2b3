"""The most extreme values and the most influential rows."""

from heapq import nlargest
from operator import itemgetter

import numpy as np
import pandas as pd

from foldwise.rows import Rows
from foldwise.schemas.notice import Notice
from foldwise.steps.columns import Columns
from foldwise.steps.outliers.cook import influence
from foldwise.steps.outliers.rule import Limits, Rule, beyond
from foldwise.steps.preparation import Diagnosis
from foldwise.steps.sampling import diagnosis_rows
from foldwise.steps.step import assign
from foldwise.steps.summaries import median_of

_MOST_ROWS = 100_000
_ROWS_LISTED = 10


def diagnose_outliers(train: Rows, rule: Rule, own: dict[str, Rule], kept: bool) -> Diagnosis:
    """Limits and influence come from a sample; counts and extremes from all training rows."""
    columns = Columns.of(train.X)
    row_numbers = 1 + (np.arange(len(train)) if train.ids is None else train.ids)
    rows = diagnosis_rows(columns, _MOST_ROWS)
    sample, y = columns.take(rows), train.y[rows]
    limits: Limits = {}
    for method, names in assign(sample.measurements(), rule, own):
        limits |= method.find(sample, names, y).limits
    tables = {
        "limits": _counts(columns, limits),
        "extreme_rows": _extremes(columns, sample, limits, row_numbers),
        "influential_rows": _influential(sample, y, row_numbers[rows]),
    }
    notices = [_count_notice(tables["limits"], kept)]
    if len(rows) < len(train):
        notices.append(
            Notice(
                f"The limits and influential rows shown come from {len(rows):,} sampled rows.",
                f"Los límites y las filas influyentes salen de una muestra de {len(rows)} filas.",
            )
        )
    return Diagnosis(notices, {name: table for name, table in tables.items() if len(table)})


def _counts(columns: Columns, limits: Limits) -> pd.DataFrame:
    rows = [
        (n, low, high, *map(np.count_nonzero, (columns.data[n] < low, columns.data[n] > high)))
        for n, (low, high) in limits.items()
    ]
    table = pd.DataFrame(rows, columns=["column", "low", "high", "below", "above"])
    total = (table["below"] + table["above"]).sort_values(ascending=False, kind="stable")
    return table.loc[total.index[total > 0]].reset_index(drop=True)


def _extremes(
    columns: Columns, sample: Columns, limits: Limits, row_numbers: np.ndarray
) -> pd.DataFrame:
    """`distance` is how far beyond its limit a value lies, in half-widths of the limits."""
    found = []
    for name, (low, high) in limits.items():
        values = columns.data[name]
        rows = np.flatnonzero(beyond(values, (low, high)))
        if len(rows) and low < high:
            distance = np.maximum(low - values[rows], values[rows] - high) / ((high - low) / 2)
            found += [(distance[at], name, rows[at]) for at in np.argsort(-distance)[:3]]
    listed = [
        (row_numbers[row], name, columns.data[name][row], median_of(sample.data[name]), distance)
        for distance, name, row in nlargest(_ROWS_LISTED, found, key=itemgetter(0))
    ]
    return pd.DataFrame(listed, columns=["row", "column", "value", "median", "distance"])


def _influential(sample: Columns, y: np.ndarray, row_numbers: np.ndarray) -> pd.DataFrame:
    distance, leverage = influence(sample, y)
    table = pd.DataFrame({"row": row_numbers, "cooks_distance": distance, "leverage": leverage})
    return table[distance > 0].nlargest(_ROWS_LISTED, "cooks_distance").reset_index(drop=True)


def _count_notice(counts: pd.DataFrame, kept: bool) -> Notice:
    if counts.empty:
        return Notice(
            "No value lies beyond the outlier limits.",
            "Ningún valor queda fuera de los límites de atípicos.",
        )
    total, name = int(counts["below"].sum() + counts["above"].sum()), counts["column"].iloc[0]
    en, es = ("they are kept", "se conservan")
    if not kept:
        en, es = ("the recipe's action is fitted in each fold", "la acción se ajusta por pliegue")
    return Notice(
        f"Values beyond the outlier limits: {total:,}, most of them in '{name}'; {en}.",
        f"Valores fuera de los límites de atípicos: {total}, sobre todo en '{name}'; {es}.",
    )
