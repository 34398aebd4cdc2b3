import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from statsmodels.discrete.discrete_model import NegativeBinomial as TheirNegativeBinomial
from statsmodels.miscmodels.ordinal_model import OrderedModel

from foldwise.models.negative_binomial import NegativeBinomial
from foldwise.models.ordinal import ProportionalOdds

few = settings(max_examples=5)


def grades(seed, rows=300):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3)) * [1, 10, 0.1] + [0, 20, 1]
    latent = X @ [1, -0.1, 5] + random.logistic(size=rows)
    return X, np.searchsorted(np.quantile(latent, [0.2, 0.5, 0.9]), latent)


def counts(seed, rows=400):
    random = np.random.default_rng(seed)
    X, offset = random.normal(size=(rows, 2)), random.normal(scale=0.3, size=rows)
    mean = np.exp(1 + X @ [0.5, -0.3] + offset)
    return X, random.poisson(mean * random.gamma(2, 0.5, rows)).astype(float), offset


@few
@given(st.integers(0, 1000))
def test_proportional_odds_agrees_with_statsmodels(seed):
    X, y = grades(seed)
    ours = ProportionalOdds().fit(X, y)
    theirs = OrderedModel(y, X, distr="logit").fit(method="newton", disp=False)
    errors = np.sqrt(np.diag(np.linalg.inv(ours.information(X, y)[0])))
    np.testing.assert_allclose(ours.coef_, theirs.params[:3], rtol=1e-4)
    np.testing.assert_allclose(errors[:3], theirs.bse[:3], rtol=1e-3)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict(X), atol=1e-5)


@few
@given(st.integers(0, 1000))
def test_negative_binomial_agrees_with_statsmodels(seed):
    X, y, offset = counts(seed)
    ours = NegativeBinomial().fit(X, y, offset=offset)
    model = TheirNegativeBinomial(y, np.c_[np.ones(len(y)), X], offset=offset)
    theirs = model.fit(model.fit(disp=False).params, method="newton", disp=False)
    errors = np.sqrt(np.diag(np.linalg.inv(ours.information(X, y, None, offset)[0])))
    found = [ours.intercept_, *ours.coef_, ours.dispersion_]
    np.testing.assert_allclose(found, theirs.params, rtol=1e-4)
    np.testing.assert_allclose(errors, theirs.bse, rtol=1e-3)


def test_counts_without_overdispersion_give_a_poisson_fit():
    X = np.random.default_rng(0).normal(size=(500, 1))
    y = np.random.default_rng(1).binomial(10, 0.3, 500).astype(float)
    model = NegativeBinomial().fit(X, y)
    assert model.converged_
    assert model.dispersion_ < 1e-3
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("model", "data"), [(ProportionalOdds, grades(0)), (NegativeBinomial, counts(0)[:2])]
)
def test_weights_solvers_and_collinear_columns_give_the_same_fit(model, data):
    X, y = data
    weight = np.random.default_rng(0).integers(0, 4, len(y))
    expected = model().fit(X.repeat(weight, axis=0), y.repeat(weight)).coef_
    np.testing.assert_allclose(model().fit(X, y, weight * 1.0).coef_, expected, rtol=1e-5)
    gradient = model(solver="lbfgs").fit(sparse.csr_array(X), y, weight * 1.0)
    np.testing.assert_allclose(gradient.coef_, expected, rtol=5e-3)
    doubled = model().fit(np.c_[X, X[:, 0]], y, weight * 1.0).coef_
    assert doubled[0] + doubled[-1] == pytest.approx(expected[0], rel=1e-4)


def test_running_out_of_steps_is_named():
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert not ProportionalOdds(max_iter=1).fit(*grades(0)).converged_
