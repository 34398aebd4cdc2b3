"""Leave-one-out for least squares from a single fit, where that is exact."""

import time

import numpy as np
from sklearn.linear_model import LinearRegression

from foldwise.rows import Rows, spaced
from foldwise.search.engine import Candidate
from foldwise.search.fitted import fit_candidate, restores
from foldwise.search.held_out import TRAINING_SAMPLE, FoldResult, RecipeFolds
from foldwise.search.least_squares import LeastSquares, leverages
from foldwise.search.matrices import as_matrix
from foldwise.search.recording import recorded_warnings
from foldwise.search.splits import LeaveOneOut

_MOST_COLUMNS = 2_000
_SAFE_LEVERAGE = 1 - 1e-4  # nearer to one, a row fixes a coefficient alone and must be refitted


def may_have_closed_form(candidate: Candidate, data: RecipeFolds, n_classes: int) -> bool:
    estimator = candidate.estimator
    stock = (
        type(estimator) is LinearRegression and estimator.fit_intercept and not estimator.positive
    )
    return (
        (type(estimator) is LeastSquares or stock)
        and isinstance(data.folds, LeaveOneOut)
        and np.array_equal(data.folds.unit_of_row, np.arange(len(data.rows)))
        and not n_classes
        and data.rows.offset is None
    )


def closed_form(data: RecipeFolds, candidate: Candidate) -> FoldResult | None:
    """Every row's held-out prediction, or None if the folds have to be fitted one by one."""
    start = time.perf_counter()
    with recorded_warnings() as raised:
        try:
            result = _from_one_fit(data, candidate)
        except Exception:  # the folds meet the same error, and report it
            return None
    if result:
        result.warnings, result.seconds = raised, time.perf_counter() - start
    return result


def _from_one_fit(data: RecipeFolds, candidate: Candidate) -> FoldResult | None:
    rows = data.rows
    chain = fit_candidate(candidate, rows, 0)
    fixed_span = all(getattr(step, "keeps_span", False) for step in chain.steps)
    if not fixed_span or chain.inverse or restores(chain.steps):
        return None
    matrix = chain.transform(rows.X)
    if matrix.shape[1] >= min(len(rows), _MOST_COLUMNS):
        return None
    fitted = chain.predict_prepared(rows.X, matrix)
    leverage = leverages(as_matrix(matrix), rows.weight)
    safe = leverage < _SAFE_LEVERAGE
    held_out = rows.y - (rows.y - fitted) / np.where(safe, 1 - leverage, 1)
    # Steps vouch only for themselves, so the rows that weigh most on the fit are checked.
    for row in {np.argmax(leverage * safe), np.argmax(np.abs(held_out - fitted) * safe)}:
        if abs(_refitted(data, candidate, row) - held_out[row]) > 1e-7 * np.std(rows.y):
            return None
    for row in np.flatnonzero(~safe):
        held_out[row] = _refitted(data, candidate, row)
    sample = spaced(len(rows), TRAINING_SAMPLE)
    return FoldResult(held_out, (sample, fitted[sample]))


def _refitted(data: RecipeFolds, candidate: Candidate, row: np.intp) -> float:
    train, held_out = data.folds[int(row)]
    chain = fit_candidate(candidate, data.rows.take(train), 0)
    return chain.predict(Rows(data.rows.X).take(held_out).X)[0]
