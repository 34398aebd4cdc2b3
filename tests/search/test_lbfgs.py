import numpy as np
import pytest
from scipy import optimize
from sklearn.linear_model import PoissonRegressor
from support.search_cases import table

from foldwise.search import paths
from foldwise.search.lbfgs import minimise_each
from foldwise.search.logistic import logistic_regression


@pytest.mark.parametrize("max_iter", [1, 12, 25])
def test_each_objective_takes_the_steps_of_scipy(max_iter):
    scales, start = np.array([1e-5, 1, 1e3]), np.array([-1.2, 1, 0.3, 2])

    def objectives(numbers, points):
        gradients = np.array([optimize.rosen_der(point) for point in points])
        return scales[numbers] * optimize.rosen(points.T), scales[numbers, None] * gradients

    def are_level(gradients):
        return np.abs(gradients).max(axis=1) <= 1e-4

    found = minimise_each(objectives, [0, 1, 2], start, are_level, max_iter)
    for scale, ours in zip(scales, found, strict=True):
        theirs = optimize.minimize(
            lambda x, scale: (scale * optimize.rosen(x), scale * optimize.rosen_der(x)),
            start,
            args=(scale,),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": max_iter, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps},
        )
        assert (ours.iterations, ours.converged) == (theirs.nit, theirs.success)
        np.testing.assert_allclose(ours.point, theirs.x, atol=1e-7)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_a_wide_table_with_repeated_rows_gets_the_stock_solvers_coefficients(classes):
    X, y = table(40, 300, classes)
    X[30:], y = X[:10], y if classes else np.exp(y / 2).round()
    build = logistic_regression if classes else lambda alpha: PoissonRegressor(alpha=alpha)
    estimators = [build(strength) for strength in (0.03, 0.3, 3)]
    [batch] = paths.fit_together(estimators, paths.Problem(X, y, faithful=True), lambda _: {})
    for position, estimator in enumerate(estimators):
        np.testing.assert_allclose(
            batch.fits.model(position).coef_, estimator.fit(X, y).coef_, atol=1e-5
        )
