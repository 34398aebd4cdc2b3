"""How predictions move with one column, or over the plane of two."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.probes import Predict, Probe, run_probes
from foldwise.rows import Rows, spaced

_GRID = 12
_MOST_LEVELS = 8
_ROWS = (15, 200)  # the least and the most that are averaged
_PLANE = 26
_PLANE_POINTS = 200


@dataclass(frozen=True)
class Dependence:
    """Partial dependence: the mean prediction with the column set to each value."""

    column: str
    values: np.ndarray
    means: np.ndarray  # a row for each value; for classes, a column for each


@dataclass(frozen=True)
class Regions:
    """The predicted class over two columns, with every other at a typical value."""

    columns: list[str]
    edges: list[np.ndarray]  # of the cells, along each column
    classes: np.ndarray  # (cells along the first, cells along the second)
    points: np.ndarray  # some rows' two values
    actual: np.ndarray


def partial_dependence(
    predict: Predict, table: Rows, columns: list[str], budget: int
) -> list[Dependence]:
    grids = {name: grid for name in columns if len(grid := _grid(table.X[name])) > 1}
    if not grids:
        return []
    size = np.clip(budget // sum(map(len, grids.values())), *_ROWS)
    size = min(size, len(table))
    probes = [
        Probe(np.full(size, row), table.X.columns.get_indexer([name]))
        for name, grid in grids.items()
        for row in grid
    ]
    weight = None if table.weight is None else table.weight[:size]
    means = (
        np.average(each, axis=0, weights=weight) for each in run_probes(predict, table, probes)
    )
    return [
        Dependence(name, table.X[name].iloc[grid].to_numpy(), np.array([next(means) for _ in grid]))
        for name, grid in grids.items()
    ]


def _grid(column: pd.Series) -> np.ndarray:
    """A row for each value to try: the commonest levels, or quantiles without the far tails."""
    seen = column.reset_index(drop=True).dropna().sort_values()
    distinct = seen.drop_duplicates()
    if isinstance(column.dtype, pd.CategoricalDtype):
        distinct = distinct[distinct.isin(seen.value_counts().index[:_MOST_LEVELS])]
    elif len(distinct) > _GRID:
        middle = seen.iloc[(np.linspace(0.02, 0.98, _GRID) * len(seen)).astype(int)]
        is_varied = middle.nunique() > 2
        distinct = (
            middle.drop_duplicates() if is_varied else distinct.iloc[spaced(len(distinct), _GRID)]
        )
    return distinct.index.to_numpy()


def decision_regions(classify: Predict, table: Rows, columns: list[str]) -> Regions:
    known = table.X[columns].notna().all(axis=1).to_numpy()
    points = table.X.loc[known, columns].to_numpy()[:_PLANE_POINTS]
    edges = [np.linspace(*_padded(table.X[name]), _PLANE + 1) for name in columns]
    centres = np.meshgrid(*((each[:-1] + each[1:]) / 2 for each in edges), indexing="ij")
    plane = _typical(table.X).iloc[np.zeros(_PLANE**2, int)].reset_index(drop=True)
    plane[columns] = np.column_stack([each.ravel() for each in centres])
    classes = classify(plane, None)
    actual = table.y[known][:_PLANE_POINTS]
    return Regions(columns, edges, classes.reshape(_PLANE, _PLANE), points, actual)


def _padded(column: pd.Series) -> tuple[float, float]:
    low, high = column.quantile([0.01, 0.99])
    room = (high - low) / 20 or 1.0
    return low - room, high + room


def _typical(X: pd.DataFrame) -> pd.DataFrame:
    """One row, of each number's or date's median and each other column's commonest value."""
    medians = X.select_dtypes(float).quantile([0.5], interpolation="higher")
    rest = {}
    for name, column in X.select_dtypes(exclude=float).items():
        seen = column.dropna()
        ranked = seen.sort_values()[len(seen) // 2 :] if seen.dtype.kind == "M" else seen.mode()
        rest[name] = (ranked if len(ranked) else column).array[:1]
    return pd.concat([medians, pd.DataFrame(rest, medians.index)], axis=1)[X.columns]
