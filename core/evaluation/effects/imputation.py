"""Proper multiple imputation, and Rubin's rules."""

from collections.abc import Iterator

import numpy as np

from foldwise.evaluation.effects.chains import Chain, CountChain
from foldwise.evaluation.effects.terms import Block, Design
from foldwise.target import Target


def chain_for(target: Target) -> type[Chain]:
    return CountChain if target.kind == "count" else Chain


def impute(
    rows: Design,
    blocks: list[Block],
    target: Target,
    cluster: np.ndarray,
    imputations: int,
    seed: int,
) -> Iterator[Design]:
    """Completed copies of the rows.

    Each reweights them by a Bayesian bootstrap, which carries the imputation models' uncertainty.
    """
    rng = np.random.default_rng(seed)
    chain = chain_for(target)(rows, blocks, _predictors(rows, target), rng)
    chain.burn_in()
    for _ in range(imputations):
        chain.advance(rows.weight * rng.exponential(size=cluster.max() + 1)[cluster])
        yield chain.completed()


def _predictors(rows: Design, target: Target) -> list[np.ndarray]:
    """What predicts a blank term, besides the other terms."""
    if target.kind == "count":
        return [] if rows.offset is None else [rows.offset]
    if target.n_classes:
        return [rows.y == position for position in np.unique(rows.y)[1:]]
    return [rows.y]


def rubin(
    estimates: np.ndarray, variances: np.ndarray, complete_df: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pooled estimates, variances and Barnard–Rubin degrees of freedom; a row per imputation."""
    m = len(estimates)
    if m == 1:
        return estimates[0], variances[0], np.full(estimates.shape[1], complete_df)
    between = (1 + 1 / m) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        missing_share = between / total
        observed_df = complete_df * (1 - 2 / (complete_df + 3)) * (1 - missing_share)
        df = 1 / (missing_share**2 / (m - 1) + 1 / observed_df)
    # With few groups the formula falls below 1, where intervals grow without sense.
    return estimates.mean(axis=0), total, np.maximum(df, min(complete_df, 2))
