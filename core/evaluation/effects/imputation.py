"""Proper multiple imputation by chained equations, and Rubin's rules.

Each imputation reweights the rows by a Bayesian bootstrap, which carries the uncertainty of the
imputation models. Numbers are then drawn from a normal regression and levels from a
discriminant model, given all other terms and the target. Both need only the cross-products of
the rows, so an update costs little more than the incomplete rows.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from foldwise.evaluation.effects.terms import Block, spans

BURN_IN = 4
SWEEPS = 2  # between imputations
_RIDGE = 1e-6


def impute(
    X: np.ndarray,
    blocks: list[Block],
    target_terms: np.ndarray,
    weight: np.ndarray,
    cluster: np.ndarray,
    imputations: int,
    seed: int,
) -> Iterator[np.ndarray]:
    """Completed copies of X. `target_terms` are predictors in every imputation model."""
    rng = np.random.default_rng(seed)
    chain = _Chain(X, blocks, target_terms, rng)
    for imputation in range(imputations):
        chain.reweight(weight * rng.exponential(size=cluster.max() + 1)[cluster])
        for _ in range(SWEEPS + (0 if imputation else BURN_IN)):
            chain.sweep()
        yield np.where(np.isnan(X), chain.completed(), X)


class _Chain:
    """The table as [terms, target terms, 1], with numbers standardised."""

    def __init__(
        self, X: np.ndarray, blocks: list[Block], target_terms: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.rng, self.n_terms = rng, X.shape[1]
        table = np.column_stack([X, target_terms, np.ones(len(X))])
        self.centre, self.scale = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
        self.scale[self.scale == 0] = 1
        self.centre[-1] = 0
        self.gaps = []
        for block, span in zip(blocks, spans(blocks), strict=True):
            if block.levels:
                self.centre[span], self.scale[span] = 0, 1
            is_blank = np.isnan(table[:, span.start])
            if is_blank.any():
                donors = rng.choice(np.flatnonzero(~is_blank), is_blank.sum())
                table[is_blank, span] = table[donors, span]
                self.gaps.append((span, np.flatnonzero(is_blank), bool(block.levels)))
        self.table = np.ascontiguousarray((table - self.centre) / self.scale)

    def completed(self) -> np.ndarray:
        return (self.table * self.scale + self.centre)[:, : self.n_terms]

    def reweight(self, weight: np.ndarray) -> None:
        self.root_weight = np.sqrt(weight / weight.mean())[:, None]
        self.products = self._products(slice(None))

    def _products(self, rows: np.ndarray | slice) -> np.ndarray:
        weighted = self.table[rows] * self.root_weight[rows]
        return weighted.T @ weighted

    def sweep(self) -> None:
        for span, rows, has_levels in self.gaps:
            observed = self.products - self._products(rows)
            others = np.delete(np.arange(len(observed)), span)
            draw = self._draw_levels if has_levels else self._draw_numbers
            self.table[rows, span] = draw(observed, span, others, rows)
            changed = self.table[rows].T @ (self.table[rows, span] * self.root_weight[rows] ** 2)
            self.products[:, span] = observed[:, span] + changed
            self.products[span] = self.products[:, span].T

    def _draw_numbers(
        self, observed: np.ndarray, span: slice, others: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        slopes = _solve(observed[np.ix_(others, others)], observed[others, span])
        residual = (observed[span, span] - observed[span, others] @ slopes).item()
        # Fitting and reweighting each hide the noise of as many rows as there are predictors.
        n = len(self.table) - len(rows)
        spread = np.sqrt(max(residual, 0) / observed[-1, -1]) * n / (n - len(others))
        noise = self.rng.normal(0, spread, (len(rows), 1))
        return self.table[np.ix_(rows, others)] @ slopes + noise

    def _draw_levels(
        self, observed: np.ndarray, span: slice, others: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        sums = observed[others, span]
        sums = np.column_stack([observed[others, -1] - sums.sum(axis=1), sums])
        sizes, sums, others = np.maximum(sums[-1], _RIDGE), sums[:-1], others[:-1]
        means = sums / sizes
        within = observed[np.ix_(others, others)] - means @ sums.T
        slopes = _solve(within, means) * sizes.sum()
        log_odds = self.table[np.ix_(rows, others)] @ slopes
        log_odds += np.log(sizes) - (means * slopes).sum(axis=0) / 2
        drawn = (log_odds + self.rng.gumbel(size=log_odds.shape)).argmax(axis=1)
        return np.eye(len(sizes))[drawn, 1:]


def _solve(products: np.ndarray, right: np.ndarray) -> np.ndarray:
    ridge = _RIDGE * (1 + products.diagonal())
    return cho_solve(cho_factor(products + np.diag(ridge), check_finite=False), right)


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
    return estimates.mean(axis=0), total, df
