import numpy as np
import pytest
import statsmodels.api as sm

from foldwise.evaluation.effects.imputation import impute, rubin
from foldwise.evaluation.effects.terms import Block, Design
from foldwise.target import Target

BLOCKS = [Block("x", ("x",)), Block("g", ("g=b", "g=c"), ("a", "b", "c")), Block("z", ("z",))]


def test_rubins_rules_on_a_worked_case():
    estimates, variances = np.array([[1.0], [2.0], [3.0]]), np.array([[0.5], [1.0], [1.5]])
    estimate, variance, df = rubin(estimates, variances, np.inf)
    # Within 1, between 1: the total is 1 + 4/3, and Rubin's df are 2 (1 + 3/4)².
    assert (estimate, variance, df) == pytest.approx((2, 7 / 3, 6.125))
    # Barnard and Rubin: the observed df are 10 × 11/13 × 3/7.
    assert rubin(estimates, variances, 10)[2] == pytest.approx(1 / (1 / 6.125 + 91 / 330))
    assert rubin(estimates, variances, 3)[2] == 2  # the formula gives 0.75


def terms(rng, n):
    z = rng.normal(size=n)
    return np.column_stack([z / 2 + rng.normal(size=n), np.eye(3)[rng.integers(0, 3, n), 1:], z])


def completions(X, y, kind, imputations, offset=None):
    rows = Design(X, y, np.ones(len(y)), offset)
    tables = impute(rows, BLOCKS, Target("y", kind), np.arange(len(y)), imputations, 0)
    return [table.X for table in tables]


@pytest.mark.parametrize("kind", ["regression", "count"])
def test_imputations_keep_observed_values_and_draw_real_levels(kind):
    rng = np.random.default_rng(0)
    X = terms(rng, 200)
    X[:40, 0], X[30:80, 1:3] = np.nan, np.nan
    first, second = completions(X, rng.poisson(2, 200) * 1.0, kind, 2)
    np.testing.assert_array_equal(first[~np.isnan(X)], X[~np.isnan(X)])
    assert {tuple(row) for row in first[30:80, 1:3]} == {(0, 0), (1, 0), (0, 1)}
    assert (first[:40, 0] != second[:40, 0]).all()


COUNTS = {
    "poisson": lambda rng, mean: rng.poisson(mean),
    "exposed": lambda rng, mean: rng.poisson(mean),
    "overdispersed": lambda rng, mean: rng.poisson(mean * rng.gamma(2, 0.5, len(mean))),
    "underdispersed": lambda rng, mean: np.floor(3 * mean + rng.random(len(mean))),
    "zero_inflated": lambda rng, mean: rng.poisson(3 * mean) * rng.binomial(1, 0.7, len(mean)),
}


@pytest.mark.parametrize("counts", COUNTS)
def test_imputing_for_a_count_leaves_its_slopes_unshrunk(counts):
    rng, n = np.random.default_rng(0), 30_000
    X = terms(rng, n)
    offset = X[:, 0] / 2 + rng.normal(size=n) - 1 if counts == "exposed" else np.zeros(n)
    y = COUNTS[counts](rng, np.exp(X @ [0.7, 0.5, -0.4, -0.5] + offset)) * 1.0
    chance, blanked = np.where((y > 1) == (X[:, 3] < 0), 0.55, 0.1), X.copy()
    blanked[rng.random(n) < chance, 0], blanked[rng.random(n) < chance, 1:3] = np.nan, np.nan

    def slopes(table):
        return sm.Poisson(y, sm.add_constant(table), offset=offset).fit(disp=0).params[1:]

    pooled = np.mean([slopes(each) for each in completions(blanked, y, "count", 3, offset)], axis=0)
    assert pooled == pytest.approx(slopes(X), abs=0.025)
