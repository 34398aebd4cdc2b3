"""How predictions move with one column, or over the plane of two."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.probes import Predict, Probe, run_probes
from foldwise.rows import Rows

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
    rows = np.arange(min(size, len(table)))
    probes = [Probe(rows, {name: value}) for name, grid in grids.items() for value in grid]
    weight = None if table.weight is None else table.weight[rows]
    means = (
        np.average(each, axis=0, weights=weight) for each in run_probes(predict, table, probes)
    )
    return [
        Dependence(name, grid, np.array([next(means) for _ in grid]))
        for name, grid in grids.items()
    ]


def _grid(column: pd.Series) -> np.ndarray:
    """Observed values only: the commonest levels, or quantiles without the far tails."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        sizes = column.value_counts().head(_MOST_LEVELS)
        return sizes.index[sizes > 0].sort_values().to_numpy(object)
    seen = np.sort(column.dropna().to_numpy())
    if len(distinct := np.unique(seen)) <= _GRID:
        return distinct
    grid = np.unique(seen[(np.linspace(0.02, 0.98, _GRID) * len(seen)).astype(int)])
    return grid if len(grid) > 2 else distinct[np.linspace(0, len(distinct) - 1, _GRID).astype(int)]


def decision_regions(classify: Predict, table: Rows, columns: list[str]) -> Regions:
    known = table.X[columns].notna().all(axis=1).to_numpy()
    points = table.X.loc[known, columns].to_numpy()[:_PLANE_POINTS]
    edges = [np.linspace(*_padded(table.X[name]), _PLANE + 1) for name in columns]
    centres = np.meshgrid(*((each[:-1] + each[1:]) / 2 for each in edges), indexing="ij")
    values = {name: _typical(column) for name, column in table.X.items()}
    values |= {name: grid.ravel() for name, grid in zip(columns, centres, strict=True)}
    (classes,) = run_probes(classify, table, [Probe(np.zeros(_PLANE**2, int), values)])
    actual = table.y[known][:_PLANE_POINTS]
    return Regions(columns, edges, classes.reshape(_PLANE, _PLANE), points, actual)


def _padded(column: pd.Series) -> tuple[float, float]:
    low, high = column.quantile([0.01, 0.99])
    room = (high - low) / 20 or 1.0
    return low - room, high + room


def _typical(column: pd.Series) -> np.ndarray:
    seen = column.dropna()
    if seen.empty:
        return column.iloc[0]
    is_measured = seen.dtype.kind in "fM"
    return np.sort(seen)[len(seen) // 2] if is_measured else seen.value_counts().index[0]
