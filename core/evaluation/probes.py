"""Asking a fitted model about altered rows, in few calls and within a budget of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.rows import Rows

Predict = Callable[[pd.DataFrame, np.ndarray | None], np.ndarray]

MOST_CELLS_A_CALL = 10_000_000


@dataclass(frozen=True)
class Probe:
    """The first rows of a table, with some columns taken from other rows."""

    donors: np.ndarray  # the other row, for each
    columns: np.ndarray  # by position


def run_probes(predict: Predict, table: Rows, probes: Sequence[Probe]) -> list[np.ndarray]:
    """The predictions for each probe, all of one size. A call has a fixed cost, so they share."""
    size = len(probes[0].donors)
    together = max(1, MOST_CELLS_A_CALL // (size * table.X.shape[1]))
    answers = []
    for start in range(0, len(probes), together):
        batch = probes[start : start + together]
        offset = None if table.offset is None else np.tile(table.offset[:size], len(batch))
        answers += np.split(predict(_stacked(table.X, batch), offset), len(batch))
    return answers


def _stacked(X: pd.DataFrame, probes: Sequence[Probe]) -> pd.DataFrame:
    size = len(probes[0].donors)
    # For each column, the row that each of its cells comes from.
    source = np.tile(np.arange(size, dtype=np.int32), (X.shape[1], len(probes)))
    for i, probe in enumerate(probes):
        source[probe.columns, i * size : (i + 1) * size] = probe.donors
    # Numbers go as one block: a Series for each would cost a wide table more than its model.
    is_number = (X.dtypes == np.float64).to_numpy()
    numbers = np.take_along_axis(X.loc[:, is_number].to_numpy().T, source[is_number], axis=1)
    rest = {X.columns[j]: X.iloc[:, j].array[source[j]] for j in np.flatnonzero(~is_number)}
    block = pd.DataFrame(numbers.T, columns=X.columns[is_number], copy=False)
    return pd.concat([block, pd.DataFrame(rest, block.index)], axis=1)[X.columns]


def some_rows(rows: Rows, size: int, seed: int, *, by_class: bool = False) -> Rows:
    """A random sample of those that count. `by_class` favours rare ones, and weights them back."""
    rng = np.random.default_rng(seed)
    if rows.weight is not None and not rows.weight.all():
        rows = rows.take(rows.weight > 0)
    if len(rows) <= size or not by_class:
        return rows.take(rng.choice(len(rows), min(size, len(rows)), replace=False))
    sizes = np.bincount(rows.y)
    wanted = np.ceil(size * np.sqrt(sizes) / np.sqrt(sizes).sum()).clip(max=sizes).astype(int)
    by_position = (np.flatnonzero(rows.y == position) for position in range(len(sizes)))
    chosen = [rng.choice(*pair, replace=False) for pair in zip(by_position, wanted, strict=True)]
    part = rows.take(rng.permutation(np.concatenate(chosen)))
    weight = sizes[part.y] / wanted[part.y] * (1 if part.weight is None else part.weight)
    return Rows(part.X, part.y, weight, part.offset, part.ids)
