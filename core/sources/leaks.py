"""Columns that alone predict the target almost perfectly."""

import numpy as np
import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.target import Target

_ALMOST_PERFECT = 0.98
_FEWEST_ROWS = 20
_MOST_ROWS = 20_000
_MOST_NOTICES = 10


def likely_leaks(X: pd.DataFrame, y: np.ndarray, target: Target) -> list[Notice]:
    """Each row is predicted from its neighbour along a column, so fitting noise earns nothing."""
    if len(X) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False)
        X, y = X.iloc[rows], y[rows]
    if len(X) < _FEWEST_ROWS or (y == y[0]).all():
        return []
    # Ties are broken at random: a file sorted by its target would make any column look perfect.
    shuffle = np.random.default_rng(0).permutation(len(X))
    y = y[shuffle]
    scores = {name: _score(_position(cells)[shuffle], y, target) for name, cells in X.items()}
    leaks = sorted(
        (name for name in scores if scores[name] >= _ALMOST_PERFECT), key=lambda x: -scores[x]
    )
    return [_notice(name, target.column) for name in leaks[:_MOST_NOTICES]]


def _position(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "fM":
        values = cells.to_numpy()
        return np.where(np.isnan(values), np.inf, values.astype("float64"))
    return pd.factorize(cells)[0].astype(np.int64)


def _score(values: np.ndarray, y: np.ndarray, target: Target) -> float:
    """The share of the constant prediction's loss that the column removes."""
    order = np.argsort(values, kind="stable")
    values, y = values[order], y[order]
    tied = values[1:] == values[:-1]
    # A change of level costs nothing if the level has other rows to be predicted from.
    alone = ~np.r_[tied, False] & ~np.r_[False, tied]
    pairs = tied | alone[1:] | alone[:-1]
    if values.dtype.kind == "i" and alone.mean() > 0.1:
        return 0.0
    if target.n_classes:
        chance = 1 - np.sum((np.bincount(y) / len(y)) ** 2)
        differs = y[1:] != y[:-1]
        within, between = int((differs & tied).sum()), int((differs & pairs & ~tied).sum())
        # A clean split along a number changes class once at each boundary.
        changes = within + max(0, between - target.n_classes + 1)
        return 1 - changes / pairs.sum() / chance
    return 1 - np.mean(np.diff(y)[pairs] ** 2) / (2 * y.var())


def _notice(column: str, target: str) -> Notice:
    return Notice(
        f"Likely leak: '{column}' alone predicts '{target}' almost perfectly. If it is not known "
        f"at the time of prediction, add it to `exclude`.",
        f"Posible fuga: «{column}» predice por sí sola «{target}» casi a la perfección. Si no se "
        f"conoce en el momento de predecir, añádala a `exclude`.",
        serious=True,
    )
