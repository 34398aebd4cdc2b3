"""L1 and elastic-net paths meet the conditions for an optimum, and scikit-learn's solvers."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import model_selection
from sklearn.linear_model import ElasticNet, PoissonRegressor
from support.search_cases import table

import foldwise
from foldwise.search import paths
from foldwise.search.logistic import L1_SOLVER, PENALTY_NAMES, logistic_regression

pytestmark = pytest.mark.filterwarnings("error")


def along_path(estimators, X, y, weight=None):
    [batch] = paths.fit_together(estimators, paths.Problem(X, y, weight), lambda _: {})
    assert not any(batch.fits.warnings(position) for position in batch.positions)
    return [batch.fits.model(position) for position in range(len(estimators))]


def assert_optimal(slopes, pull, l1, l2, tol):
    pull = pull - l2 * slopes
    assert np.abs(pull).max() < l1 + tol
    np.testing.assert_allclose(pull[slopes != 0], l1 * np.sign(slopes[slopes != 0]), atol=tol)


@pytest.mark.parametrize("l1_ratio", [1, 0.3])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", ["dummies", "no intercept", "badly scaled", "wide", "sparse"])
def test_logistic_slopes_are_at_the_optimum(form, classes, l1_ratio):
    X, y = table(90, 300 if form in ("wide", "sparse") else 5, classes)
    if form == "dummies":
        X = np.c_[X, np.eye(3)[np.arange(90) % 3], np.zeros(90)]
    elif form == "badly scaled":
        X = X * [100, 1e-2, 1, 1, 1] + 50
    elif form == "sparse":
        X = sparse.csr_array(X * (X > 1.5))
    weight, strengths = 1.0 + np.arange(90) % 3, [1e-4, 0.03, 0.3, 10]
    options = {"l1_ratio": l1_ratio, "solver": L1_SOLVER, "fit_intercept": form != "no intercept"}
    models = along_path([logistic_regression(C, **options) for C in strengths], X, y, weight)
    assert not models[0].coef_.any()
    for C, model in zip(strengths, models, strict=True):
        residuals = (np.eye(classes)[y] - model.predict_proba(X)).T[-len(model.coef_) :]
        residuals *= weight / weight.sum()
        penalty = 1 / (C * weight.sum())
        l1, l2 = penalty * l1_ratio, penalty * (1 - l1_ratio)
        assert_optimal(model.coef_, residuals @ X, l1, l2, tol=1e-4)
        assert np.abs(residuals.sum(axis=1)).max() * model.fit_intercept < 1e-5


@pytest.mark.parametrize("shape", [(80, 400), (300, 200)])
@pytest.mark.parametrize("options", [{"l1_ratio": 1}, {"l1_ratio": 0.9, "positive": True}])
def test_lassos_on_correlated_columns_converge_within_the_default_sweeps(shape, options):
    X, y = table(*shape)
    X += X[:, :1]
    models = along_path([ElasticNet(a, **options) for a in np.logspace(-2, 0, 25)], X, y)
    exact = ElasticNet(0.01, tol=1e-7, max_iter=10**5, precompute=True, **options).fit(X, y)
    np.testing.assert_allclose(models[0].predict(X), exact.predict(X), atol=5e-3)


def scores(estimator, grid, scoring, X, y):
    return (
        search(estimator, grid, scoring=scoring, cv=2).fit(X, y).cv_results_["mean_test_score"]
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_a_logistic_grid_scores_as_in_scikit_learn(classes):
    estimator = logistic_regression(solver=L1_SOLVER, max_iter=1000, random_state=0)
    grid = {PENALTY_NAMES[-1]: [0.3, 1, 3], "l1_ratio": [0.5, 1]}
    found = scores(estimator, grid, "neg_log_loss", *table(200, 8, classes))
    np.testing.assert_allclose(*found, atol=2e-4)


@pytest.mark.skipif(not hasattr(PoissonRegressor(), "l1_ratio"), reason="needs scikit-learn 1.10")
def test_a_poisson_grid_scores_as_in_scikit_learn():
    X, y = table(200, 8)
    grid = {"alpha": [0.01, 0.1, 1], "l1_ratio": [0, 0.5, 1]}
    found = scores(PoissonRegressor(), grid, None, X, np.exp(y / 2).round())
    np.testing.assert_allclose(*found, atol=2e-4)
