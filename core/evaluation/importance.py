"""Permutation importance by original column."""

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import Metric
from foldwise.evaluation.probes import Predict, Probe, run_probes
from foldwise.evaluation.sample import Sample
from foldwise.rows import Rows

_MOST_COLUMNS = 12
_MOST_BLOCKS = 100
_LEAST_SCREENING_ROWS = 16
_MOST_REPEATS = 5


def leading_columns(predict: Predict, table: Rows, budget: int, seed: int) -> list[str]:
    """The columns that move the predictions most, found without the target and with few rows.

    A very wide table is narrowed in rounds, by shuffling blocks of columns together.
    """
    rng, columns = np.random.default_rng(seed), np.arange(table.X.shape[1])
    while len(columns) > _MOST_COLUMNS:
        blocks = [columns[start::_MOST_BLOCKS] for start in range(min(len(columns), _MOST_BLOCKS))]
        size = min(len(table), max(_LEAST_SCREENING_ROWS, budget // len(blocks)))
        intact, *shuffled = run_probes(predict, table, _shuffles(len(table), size, blocks, rng))
        moved = np.array([np.abs(each - intact).mean() for each in shuffled])
        most = np.clip(np.count_nonzero(moved), 1, _MOST_COLUMNS)
        columns = np.concatenate([blocks[i] for i in np.argsort(-moved, kind="stable")[:most]])
    return list(table.X.columns[columns])


def permutation_importance(
    predict: Predict, table: Rows, columns: list[str], metric: Metric, budget: int, seed: int
) -> pd.DataFrame:
    """How much the loss rises when each column is shuffled, with a 95% interval."""
    rng = np.random.default_rng(seed)
    size = min(len(table), budget // (len(columns) + 1))
    repeats = int(np.clip(budget // (size * len(columns)), 1, _MOST_REPEATS))
    singles = table.X.columns.get_indexer(columns).repeat(repeats)[:, None]
    answers = run_probes(predict, table, _shuffles(len(table), size, list(singles), rng))
    y, weight = table.y[:size], None if table.weight is None else table.weight[:size]
    assert metric.losses is not None
    losses = np.array([metric.losses(Sample(y, answer)) for answer in answers])
    rises = losses[1:].reshape(len(columns), repeats, size).mean(axis=1) - losses[0]
    share = np.full(size, 1 / size) if weight is None else weight / weight.sum()
    before, rise = losses[0] @ share, rises @ share
    reach = 1.96 * np.linalg.norm((rises - rise[:, None]) * share, axis=1)
    power = 0.5 if metric.root else 1
    changes = {
        name: np.maximum(before + change, 0) ** power - before**power
        for name, change in {"importance": rise, "low": rise - reach, "high": rise + reach}.items()
    }
    found = pd.DataFrame({"column": columns, **changes})
    return found.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _shuffles(
    rows: int, size: int, blocks: list[np.ndarray], rng: np.random.Generator
) -> list[Probe]:
    """The first rows as they are, then with each block of columns taken from any rows."""
    return [Probe(rng.permutation(rows)[:size], block) for block in [np.array([], int), *blocks]]
