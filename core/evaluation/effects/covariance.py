"""Standard errors: from the model, or from a sandwich where its assumptions do not hold."""

from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from foldwise.evaluation.effects.fit import Fit
from foldwise.evaluation.effects.terms import Block, Design, spans
from foldwise.schemas.recipe import Recipe

Errors = Literal["model", "weights", "overdispersion", "cluster", "time"]

_SIGNIFICANCE = 0.05


def choose_errors(recipe: Recipe, fit: Fit, rows: Design) -> Errors:
    if recipe.split.group:
        return "cluster"
    if recipe.split.time:
        return "time"
    if recipe.weight:
        return "weights"
    df = len(rows) - fit.rank
    if fit.target.kind == "count" and chdtrc(df, fit.dispersion * df) < _SIGNIFICANCE:
        return "overdispersion"
    return "model"


def variances(fit: Fit, rows: Design, errors: Errors, cluster: np.ndarray) -> np.ndarray:
    """Of each estimate. The small-sample factors are Stata's."""
    bread = fit.to_terms @ fit.inverse_information
    if errors == "model":
        found = (bread * fit.to_terms).sum(axis=1) * (
            fit.dispersion if fit.target.kind == "regression" else 1
        )
        return np.where(np.isnan(fit.estimates), np.nan, found)
    n, df = len(rows), max(len(rows) - fit.rank, 1)
    scores, factor = fit.scores(rows), n / df
    groups = int(cluster.max()) + 1
    if errors in ("cluster", "time"):
        scores = sparse.csr_array((np.ones(n), (cluster, np.arange(n)))) @ scores
        factor = groups / (groups - 1) * (n - 1) / df if groups > 1 else np.nan
    if errors == "time":  # of each time's sum, as Driscoll and Kraay do for panels
        scores = _moving_sums(scores, newey_west_lags(groups) + 1)
    found = factor * ((bread @ (scores.T @ scores)) * bread).sum(axis=1)
    return np.where(np.isnan(fit.estimates), np.nan, np.maximum(found, 0))


def degrees_of_freedom(fit: Fit, rows: int, errors: Errors, cluster: np.ndarray) -> float:
    groups = int(cluster.max()) + 1
    if errors == "cluster":
        return groups - 1
    if errors == "time":  # a wide window leaves few independent stretches
        return max(groups / (newey_west_lags(groups) + 1), 2)
    return rows - fit.rank if fit.target.kind == "regression" else np.inf


def lone_levels(blocks: list[Block], X: np.ndarray, cluster: np.ndarray) -> list[str]:
    """Terms that compare a level seen in only one row, group or time.

    Its residuals sum to zero there, so a sandwich would show an effect far surer than it is.
    """
    terms = []
    for block, span in zip(blocks, spans(blocks), strict=True):
        if block.levels:
            members = np.column_stack([X[:, span].sum(axis=1) == 0, X[:, span] == 1])
            reference, *others = (
                (cluster[rows] == cluster[rows.argmax()]).all() for rows in members.T
            )
            terms += [t for t, lone in zip(block.terms, others, strict=True) if lone or reference]
    return terms


def newey_west_lags(times: int) -> int:
    """Wider than the textbook rule, which understates errors that persist."""
    return int(1.3 * np.sqrt(times))


def _moving_sums(scores: np.ndarray, width: int) -> np.ndarray:
    """Their cross-products equal the Newey–West sum with Bartlett weights."""
    totals = np.pad(scores, ((width, width - 1), (0, 0))).cumsum(axis=0)
    return (totals[width:] - totals[:-width]) / np.sqrt(width)
