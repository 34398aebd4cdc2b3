"""Asking a fitted model about altered rows, in few calls and within a budget of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foldwise.rows import Rows

Predict = Callable[[pd.DataFrame, np.ndarray | None], np.ndarray]

MOST_CELLS_A_CALL = 10_000_000


@dataclass(frozen=True)
class Probe:
    """Some rows of a table, with other values in some columns."""

    rows: np.ndarray
    values: Mapping[str, ArrayLike]  # one for all the rows, or one for each


def run_probes(predict: Predict, table: Rows, probes: Sequence[Probe]) -> list[np.ndarray]:
    """The predictions for each probe. A call has a fixed cost, so probes share calls."""
    answers = []
    for batch in _batches(probes, MOST_CELLS_A_CALL // table.X.shape[1]):
        ends = np.cumsum([len(probe.rows) for probe in batch])
        stacked = table.take(np.concatenate([probe.rows for probe in batch]))
        names = dict.fromkeys(name for probe in batch for name in probe.values)
        altered = {name: stacked.X[name].array.copy() for name in names}
        for probe, end in zip(batch, ends, strict=True):
            for name, values in probe.values.items():
                altered[name][end - len(probe.rows) : end] = values
        parts = [stacked.X.drop(columns=list(names)), pd.DataFrame(altered, stacked.X.index)]
        X = pd.concat(parts, axis=1)[table.X.columns].reset_index(drop=True)
        answers += np.split(predict(X, stacked.offset), ends[:-1])
    return answers


def _batches(probes: Sequence[Probe], most_rows: int) -> Iterator[Sequence[Probe]]:
    size = max(1, most_rows // max((len(probe.rows) for probe in probes), default=1))
    return (probes[start : start + size] for start in range(0, len(probes), size))


def some_rows(rows: Rows, size: int, seed: int, *, by_class: bool = False) -> Rows:
    """A random sample. `by_class` favours rare classes, and weights them back."""
    rng = np.random.default_rng(seed)
    if len(rows) <= size or not by_class:
        return rows.take(rng.choice(len(rows), min(size, len(rows)), replace=False))
    sizes = np.bincount(rows.y)
    wanted = np.ceil(size * np.sqrt(sizes) / np.sqrt(sizes).sum()).clip(max=sizes).astype(int)
    by_position = (np.flatnonzero(rows.y == position) for position in range(len(sizes)))
    chosen = [rng.choice(*pair, replace=False) for pair in zip(by_position, wanted, strict=True)]
    part = rows.take(rng.permutation(np.concatenate(chosen)))
    weight = sizes[part.y] / wanted[part.y] * (1 if part.weight is None else part.weight)
    return Rows(part.X, part.y, weight, part.offset, part.ids)
