"""Chained equations: each incomplete column is drawn in turn, given the others and the target.

Numbers come from a linear regression and levels from a discriminant model. Both need only the
cross-products of the rows, so an update costs little more than the incomplete rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logit

from foldwise.evaluation.effects.likelihoods import Poisson, cross_products
from foldwise.evaluation.effects.terms import Block, Design, spans

BURN_IN = 2  # imputations that are not used
_RIDGE = 1e-6
_CANDIDATES = 12
_LEAST = 1e-8
_TINY = np.finfo(float).tiny


class _Gap(NamedTuple):
    span: slice
    others: np.ndarray  # the table's other columns
    rows: np.ndarray
    has_levels: bool


class Chain:
    """The table as [terms, extra predictors, 1], with numbers standardised.

    The target enters as extra predictors, which suits a linear or logit model.
    """

    sweeps = 2  # between imputations

    def __init__(
        self, rows: Design, blocks: list[Block], extra: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        self.design, self.rng = rows, rng
        table = np.vstack([rows.X.T, *extra, np.ones(len(rows))]).T
        self.centre, self.scale = np.zeros(table.shape[1]), np.ones(table.shape[1])
        self.gaps = []
        for block, span in zip(blocks, spans(blocks), strict=True):
            is_blank = np.isnan(table[:, span.start])
            if is_blank.any():
                donors = rng.choice(np.flatnonzero(~is_blank), is_blank.sum())
                table[is_blank, span] = table[donors, span]
                others = np.delete(np.arange(table.shape[1]), span)
                self.gaps.append(_Gap(span, others, np.flatnonzero(is_blank), bool(block.levels)))
        for j, column in enumerate(table.T):
            if ((column != 0) & (column != 1)).any():
                self.centre[j], self.scale[j] = column.mean(), column.std() or 1
                column[:] = (column - self.centre[j]) / self.scale[j]
        self.table = np.ascontiguousarray(table)

    def completed(self) -> Design:
        X = self.design.X.copy(order="F")
        for span, _, rows, _ in self.gaps:
            X[rows, span] = self.table[rows, span] * self.scale[span] + self.centre[span]
        return replace(self.design, X=X)

    def burn_in(self) -> None:
        for _ in range(BURN_IN):
            self.advance(self.design.weight)

    def advance(self, weight: np.ndarray) -> None:
        """To the next imputation, with the models fitted under these weights."""
        self.weight = weight / weight.mean()
        self.products = cross_products(self.table, self.weight)
        for _ in range(self.sweeps):
            self._sweep()

    def _sweep(self) -> None:
        for gap in self.gaps:
            span, part, weight = gap.span, self.table[gap.rows], self.weight[gap.rows]
            observed = self.products - cross_products(part, weight)
            self.table[gap.rows, span] = part[:, span] = self._draw(gap, part, observed)
            self.products[:, span] = observed[:, span] + part.T @ (part[:, span] * weight[:, None])
            self.products[span] = self.products[:, span].T

    def _draw(self, gap: _Gap, part: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """`part` holds the incomplete rows, and `observed` the cross-products of the rest."""
        if gap.has_levels:
            log_odds = _level_log_odds(gap, part, observed)
            return np.eye(log_odds.shape[1])[self._pick(log_odds), 1:]
        contrast = _residual_contrast(gap, observed)
        variance = max(contrast @ observed @ contrast, 0) / observed[-1, -1]
        spread = np.sqrt(variance) * _hidden_noise(len(self.table) - len(part), gap)
        return part[:, gap.span] + self.rng.normal(-part @ contrast, spread)[:, None]

    def _pick(self, log_odds: np.ndarray) -> np.ndarray:
        return (log_odds + self.rng.gumbel(size=log_odds.shape)).argmax(axis=1)


class CountChain(Chain):
    """Under a log link no term is linear in the count, and drawing as if it were shrinks slopes.

    So candidates are drawn without the count, and one is picked by the count's likelihood: the
    imputation is compatible with the substantive model. That likelihood is a zero-inflated
    negative binomial, whose slopes are the Poisson model's, so overdispersion does not mislead it.
    """

    sweeps = 4

    def __init__(
        self, rows: Design, blocks: list[Block], extra: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        super().__init__(rows, blocks, extra, rng)
        self.linear = Chain(rows, blocks, [*extra, np.log1p(rows.y)], rng)
        self.offset = np.zeros(len(rows)) if rows.offset is None else rows.offset

    def burn_in(self) -> None:
        self.linear.burn_in()
        self._restart()
        poisson, rows = Poisson(), replace(self.design, X=self.table)
        self.point = poisson.solve(rows, poisson.start(rows)[::-1]).point  # the 1 comes last here
        expected = np.exp(-poisson.predict(self.point, self.table, self.offset)).mean()
        # Overdispersion may explain the zeros beyond a Poisson's too, so half are put down to each.
        self.zero_share = max((np.mean(rows.y == 0) - expected) / (1 - expected) / 2, _LEAST)
        self.dispersion = _LEAST

    def advance(self, weight: np.ndarray) -> None:
        """From a fresh linear draw: few candidates fit a large count, so its row rarely moves."""
        self.linear.advance(weight)
        self._restart()
        super().advance(weight)

    def _restart(self) -> None:
        terms = slice(self.design.X.shape[1])
        self.table[:, terms] = self.linear.table[:, terms]

    def _sweep(self) -> None:
        self._refit()
        super()._sweep()

    def _refit(self) -> None:
        """One EM step. A negative binomial fit is a weighted Poisson one."""
        poisson, y = Poisson(), self.design.y
        mean = poisson.predict(self.point, self.table, self.offset)
        by_count = (1 - self.zero_share) * (1 + self.dispersion * mean) ** (-1 / self.dispersion)
        excess = (y == 0) * self.zero_share / (self.zero_share + by_count + _TINY)
        self.zero_share = np.average(excess, weights=self.weight)
        weight = self.weight * (1 - excess)
        rows = Design(self.table, y, weight / (1 + self.dispersion * mean), self.offset)
        self.point = poisson.solve(rows, self.point, steps=1).point
        mean = poisson.predict(self.point, self.table, self.offset)
        precision = weight / (1 + self.dispersion * mean) ** 2
        dispersion = precision @ ((y - mean) ** 2 - mean) / (precision @ mean**2)
        self.dispersion = max(dispersion, _LEAST)
        # Counts that vary less than a Poisson's get its quasi-likelihood, which is sharper.
        pearson = np.average((y - mean) ** 2, weights=weight) / np.average(mean, weights=weight)
        self.sharpness = 1 / np.clip(pearson, _LEAST, 1)

    def _draw(self, gap: _Gap, part: np.ndarray, observed: np.ndarray) -> np.ndarray:
        now, slopes = part[:, gap.span], self.point[gap.span]
        if gap.has_levels:
            log_odds = _level_log_odds(gap, part, self.products)
            log_odds += self._log_likelihood(gap, part, np.r_[0, slopes] - (now @ slopes)[:, None])
            return np.eye(log_odds.shape[1])[self._pick(log_odds), 1:]
        # Other rows' residuals keep the column's shape, and the present value stays a candidate.
        residuals = self.table @ _residual_contrast(gap, self.products)
        n = len(residuals)
        donated = self.rng.choice(residuals, (len(part), _CANDIDATES), p=self.weight / n)
        moves = donated * _hidden_noise(n, gap) - residuals[gap.rows, None]
        moves[:, 0] = 0
        picked = self._pick(self._log_likelihood(gap, part, moves * slopes))
        return now + np.take_along_axis(moves, picked[:, None], axis=1)

    def _log_likelihood(self, gap: _Gap, part: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Of each row's count, but for a constant, were its log mean shifted by each of these."""
        y = self.design.y[gap.rows, None]
        eta = (part @ self.point + self.offset[gap.rows])[:, None] + shifts
        found = y * eta - (y + 1 / self.dispersion) * np.logaddexp(0, eta + np.log(self.dispersion))
        found *= self.sharpness
        is_zero = y[:, 0] == 0
        found[is_zero] = np.logaddexp(found[is_zero], logit(self.zero_share))
        return found


def _hidden_noise(rows: int, gap: _Gap) -> float:
    """Fitting and reweighting each hide the noise of as many rows as there are predictors."""
    return rows / (rows - len(gap.others))


def _residual_contrast(gap: _Gap, products: np.ndarray) -> np.ndarray:
    """A row times this is the residual of its number, regressed on the other columns."""
    contrast, others = np.ones(len(products)), gap.others
    contrast[others] = -_solve(products[others][:, others], products[others, gap.span.start])
    return contrast


def _level_log_odds(gap: _Gap, part: np.ndarray, products: np.ndarray) -> np.ndarray:
    sums = products[gap.others, gap.span]
    sums = np.column_stack([products[gap.others, -1] - sums.sum(axis=1), sums])
    sizes, sums, others = np.maximum(sums[-1], _RIDGE), sums[:-1], gap.others[:-1]
    means = sums / sizes
    slopes = _solve(products[others][:, others] - means @ sums.T, means) * sizes.sum()
    return part[:, others] @ slopes + np.log(sizes) - (means * slopes).sum(axis=0) / 2


def _solve(products: np.ndarray, right: np.ndarray) -> np.ndarray:
    ridge = _RIDGE * (1 + products.diagonal())
    factor = cho_factor(products + np.diag(ridge), check_finite=False)
    return cho_solve(factor, right, check_finite=False)
