import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from support.library import study_of
from support.search_cases import FITS, Shift, table

from foldwise.rows import Rows
from foldwise.search import least_squares
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import Threads
from foldwise.search.least_squares import LeastSquares
from foldwise.search.splits import LeaveOneOut


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_weighted_fit_is_that_of_statsmodels(form):
    X, y = table()
    weight = np.arange(90) % 4
    model = LeastSquares().fit(form(X), y, weight)
    expected = sm.WLS(y, sm.add_constant(X), weight).fit().params
    np.testing.assert_allclose([model.intercept_, *model.coef_], expected, atol=1e-12)


def test_many_single_precision_rows_in_unlike_units():
    X, y = table(600_000, 4)
    units = np.array([1e-3, 1, 1e3, 1e6])
    X = (X * units).astype(np.float32)
    expected = sm.OLS(y, sm.add_constant(X / units)).fit().params[1:] / units
    np.testing.assert_allclose(LeastSquares().fit(X, y).coef_, expected, rtol=1e-6)


def test_collinear_and_constant_columns_change_no_prediction():
    X, y = table()
    padded = np.column_stack([X * [1e-9, 1e9, 1, 1, 1], X[:, 2] + X[:, 3] + 1e4, np.full(90, 0.1)])
    expected = sm.OLS(y, sm.add_constant(X)).fit().fittedvalues
    np.testing.assert_allclose(LeastSquares().fit(padded, y).predict(padded), expected, atol=1e-9)


@pytest.mark.parametrize("iterative", [False, True])
def test_more_columns_than_rows_gives_least_norm_in_standard_units(iterative, monkeypatch):
    X, y = table(20, 60)
    if iterative:
        monkeypatch.setattr(least_squares, "_MOST_DENSE_SPARSE_COLUMNS", 0)
        monkeypatch.setattr(least_squares, "_MOST_DENSE_CELLS", 0)
    expected = np.linalg.pinv(StandardScaler().fit_transform(X), 1e-10) @ y / X.std(axis=0)
    np.testing.assert_allclose(
        LeastSquares().fit(sparse.csr_array(X), y).coef_, expected, atol=1e-9
    )


def test_longley_matches_the_certified_values(shared_data):
    frame = pd.read_csv(shared_data / "textbook" / "longley.csv").select_dtypes("number")
    target = next(name for name in frame if frame[name].iloc[0] == 60323)
    model = LeastSquares().fit(frame.drop(columns=target), frame[target])
    assert model.intercept_ == pytest.approx(-3482258.63459582, rel=1e-9)
    assert model.coef_[0] == pytest.approx(15.0618722713733, rel=1e-8)


class Honest(Shift):
    keeps_span = True


class Boastful(Honest):
    """Claims a fixed span, but clips at a limit that it learns."""

    def fit(self, X, y=None):
        self.limit_ = X.mean(axis=0)
        return super().fit(X)

    def transform(self, X):
        return np.minimum(X, self.limit_)


@pytest.mark.parametrize(
    ("step", "quick"), [(Honest(), True), (Shift(), False), (Boastful(), False)]
)
def test_leave_one_out_takes_the_closed_form_only_where_it_is_exact(step, quick):
    X, y = table(30, 3)
    X = np.column_stack([X, np.arange(30) == 4])  # a level seen once
    rows, folds = Rows(X, y, weight=1.0 + np.arange(30) % 3), LeaveOneOut(np.arange(30), 30)
    options = {"n_classes": 0, "executor": Threads(1)}
    candidates = [Candidate((step,), LeastSquares())]
    FITS.clear()
    [found] = cross_predict(candidates, rows, folds, **options)
    assert (FITS[0] <= 4) == quick
    [refitted] = cross_predict(candidates, rows, list(folds), **options)
    np.testing.assert_allclose(found.held_out, refitted.held_out, atol=1e-10)


def test_leave_one_out_reproduces_the_auto_polynomials_of_islr(shared_data):
    frame = pd.read_csv(shared_data / "textbook" / "auto.csv")[["mpg", "horsepower"]]
    models = {"polynomial": {"degree": list(range(1, 11))}}
    study = study_of(frame, "mpg", models=models, split={"test": 0, "folds": "loo"}, metric="mse")
    found = {e.params["degree"]: e.mean for e in study.selection.entries if e.model == "polynomial"}
    published = [24.23151, 19.24821, 19.33498, 19.42443, 19.03321]
    published += [18.97864, 18.83305, 18.96115, 19.06863, 19.49093]
    np.testing.assert_allclose([found[degree] for degree in range(1, 11)], published, atol=1e-5)
