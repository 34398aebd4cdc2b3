import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from foldwise.models.kernel import KernelClassifier, KernelRegressor
from foldwise.models.relevance import _likelihood_slope, similarity


def wave(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 6))
    return X, np.sin(2 * X[:, 0]) + 0.1 * random.normal(size=rows)


@pytest.mark.parametrize("nu", [0.5, 1.5])
def test_kernel_and_likelihood_slope_are_scikit_learns(nu):
    X, y = wave(40)
    logs = np.random.default_rng(0).normal(-1, 0.3, 8)

    def kernel(at):
        return Matern(np.sqrt(2 * nu) / np.exp(at[:-2]), nu=nu)

    def likelihood(at):
        whole = ConstantKernel(np.exp(at[-2])) * kernel(at) + WhiteKernel(np.exp(at[-1]))
        process = GaussianProcessRegressor(whole, alpha=1e-4, optimizer=None).fit(X, y)
        return 2 * process.log_marginal_likelihood_value_

    scaled = X * np.exp(logs[:-2])
    np.testing.assert_allclose(similarity(scaled, scaled, nu), kernel(logs)(X), atol=1e-6)
    slope = _likelihood_slope(X, y[:, None], logs, nu)
    np.testing.assert_allclose(slope, approx_fprime(logs, likelihood, 1e-6), atol=1e-3)


@pytest.mark.parametrize("n_components", [800, 60])
def test_the_one_relevant_feature_is_found(n_components):
    model = KernelRegressor(n_components=n_components).fit(*wave(400))
    assert model.relevance_[0] > 5 * model.relevance_[1:].max()
    assert model.score(*wave(300, seed=1)) > 0.93


@pytest.mark.parametrize("n_components", [800, 60])
def test_probabilities_on_noise_stay_near_the_class_shares(n_components):
    X, _ = wave(400)
    y = np.random.default_rng(2).random(400) < 0.25
    model = KernelClassifier(n_components=n_components).fit(X, y)
    assert np.abs(model.predict_proba(wave(300, 1)[0])[:, 1] - 0.25).mean() < 0.08
