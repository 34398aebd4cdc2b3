"""The plain model on rows that it was not fitted to, for comparison with the winner."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foldwise.evaluation.effects.fit import Fit, fit_plain
from foldwise.evaluation.effects.inference import PlainModel, design_rows
from foldwise.evaluation.effects.terms import design_matrix
from foldwise.evaluation.learning import coarse_folds
from foldwise.evaluation.study import Split
from foldwise.rows import Rows, spaced

_MOST_ROWS = 20_000
_ENOUGH_HELD_OUT = 2000


def plain_predictions(split: Split, plain: PlainModel) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions and predictions: of test rows, or of held-out training rows if there are none.

    A blank or an unknown level counts as the term's mean.
    """
    if plain.fit is None:
        return None
    if len(split.test):
        positions = spaced(len(split.test), _MOST_ROWS)
        return positions, _predict(plain, plain.fit, split.test.take(positions))
    parts = list(_held_out(split, plain, plain.fit))
    if not parts:
        return None
    places, predictions = zip(*parts, strict=True)
    return np.concatenate(places), np.concatenate(predictions)


def _predict(plain: PlainModel, fit: Fit, rows: Rows) -> np.ndarray:
    X = design_matrix(plain.plan.blocks, rows.X)
    return fit.predict(np.where(np.isnan(X), fit.basis.centre, X), rows.offset)


def _held_out(
    split: Split, plain: PlainModel, whole: Fit
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    scored = 0
    for train, held_out in coarse_folds(split):
        rows = design_rows(split, plain.plan, np.intersect1d(train, plain.plan.positions))
        if scored >= _ENOUGH_HELD_OUT or len(rows) < 2 or np.ptp(rows.y) == 0:
            continue
        filled = np.where(np.isnan(rows.X), whole.basis.centre, rows.X)
        fit = fit_plain(replace(rows, X=filled), split.target)
        positions = held_out[spaced(len(held_out), _MOST_ROWS)]
        scored += len(positions)
        yield positions, _predict(plain, fit, split.train.take(positions))
