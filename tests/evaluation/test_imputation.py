import numpy as np
import pytest

from foldwise.evaluation.effects.imputation import impute, rubin
from foldwise.evaluation.effects.terms import Block


def test_rubins_rules_on_a_worked_case():
    estimates, variances = np.array([[1.0], [2.0], [3.0]]), np.array([[0.5], [1.0], [1.5]])
    estimate, variance, df = rubin(estimates, variances, np.inf)
    # Within 1, between 1: the total is 1 + 4/3, and Rubin's df are 2 (1 + 3/4)².
    assert (estimate, variance, df) == pytest.approx((2, 7 / 3, 6.125))
    # Barnard and Rubin: the observed df are 10 × 11/13 × 3/7.
    assert rubin(estimates, variances, 10)[2] == pytest.approx(1 / (1 / 6.125 + 91 / 330))


def test_imputations_keep_observed_values_and_draw_real_levels():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=200), np.eye(3)[rng.integers(0, 3, 200), 1:]])
    X[:40, 0], X[30:80, 1:] = np.nan, np.nan
    blocks = [Block("x", ("x",)), Block("g", ("g=b", "g=c"), ("a", "b", "c"))]
    first, second = impute(X, blocks, rng.normal(size=(200, 1)), np.ones(200), np.arange(200), 2, 0)
    np.testing.assert_array_equal(first[~np.isnan(X)], X[~np.isnan(X)])
    assert {tuple(row) for row in first[30:80, 1:]} == {(0, 0), (1, 0), (0, 1)}
    assert (first[:40, 0] != second[:40, 0]).all()
