import pickle
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR
from support.search_cases import FITS, Shift, rows_and_folds, table

from foldwise.rows import Rows
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import Threads
from foldwise.search.fitted import fit_candidate
from foldwise.search.held_out import RecipeFolds
from foldwise.search.logistic import logistic_regression

ROWS, FOLDS = rows_and_folds(count=5)
ESTIMATORS = [
    *(Ridge(alpha) for alpha in (1, 50)),
    *(KNeighborsRegressor(k) for k in (2, 9)),
    *(LGBMRegressor(n_estimators=n, verbose=-1, n_jobs=1) for n in (3, 9)),
    ExtraTreesRegressor(4, random_state=0),
    SVR(),
]


def predict(estimators, steps=(), rows=ROWS, folds=FOLDS, n_classes=0, workers=2, **options):
    candidates = [Candidate(steps, estimator) for estimator in estimators]
    return cross_predict(
        candidates, rows, folds, n_classes=n_classes, executor=Threads(workers), **options
    )


def test_predictions_and_kept_models_are_those_of_separate_fits_at_any_number_of_workers():
    kept = range(len(ESTIMATORS))
    one, three = (
        predict(ESTIMATORS, (StandardScaler(),), workers=n, keep_models=kept) for n in (1, 3)
    )
    for estimator, outcome, again in zip(ESTIMATORS, one, three, strict=True):
        np.testing.assert_equal(outcome.held_out, again.held_out)
        train, held_out = FOLDS[3]
        X = StandardScaler().fit(ROWS.X[train]).transform(ROWS.X)
        expected = clone(estimator).fit(X[train], ROWS.y[train]).predict(X)
        stored = pickle.loads(pickle.dumps(outcome.models[3]))
        np.testing.assert_allclose(outcome.held_out[3], expected[held_out], atol=1e-10)
        np.testing.assert_allclose(outcome.train[3][1], expected[outcome.train[3][0]], atol=1e-10)
        for chain in (outcome.models[3], stored):
            np.testing.assert_allclose(chain.predict(ROWS.X), expected, atol=1e-10)


def test_prefixes_are_fitted_once_per_fold_even_across_calls():
    executor = Threads(2)
    FITS.clear()
    for estimators in (ESTIMATORS[:3], ESTIMATORS[3:]):
        candidates = [Candidate((Shift(1), Shift(by)), e) for e in estimators for by in (2, 3)]
        cross_predict(candidates, ROWS, FOLDS, n_classes=0, executor=executor)
    assert FITS == {1: 5, 2: 5, 3: 5}


class Watched(Shift):
    made, most = weakref.WeakSet(), 0

    def fit(self, X, y=None):
        Watched.made.add(self)
        Watched.most = max(Watched.most, len(Watched.made))
        return super().fit(X)


def test_a_large_table_holds_one_prepared_fold_per_worker(monkeypatch):
    monkeypatch.setattr(RecipeFolds, "budget", 0)
    candidates = [Candidate((Shift(1), Watched(by)), e) for e in ESTIMATORS[:4] for by in (2, 3)]
    FITS.clear()
    cross_predict(candidates, ROWS, FOLDS, n_classes=0, executor=Threads(1))
    assert FITS == {1: 5, 2: 5, 3: 5}
    assert Watched.most == 1


def test_failures_are_reported_and_the_others_go_on():
    weighted = Rows(ROWS.X, ROWS.y, weight=np.ones(90))
    good, invalid, unweighted = predict([Ridge(1), Ridge(-1), KNeighborsRegressor()], rows=weighted)
    assert (good.error, len(good.held_out)) == (None, 5)
    assert "alpha" in invalid.error
    assert not invalid.held_out
    assert "cannot take weights" in unweighted.error
    assert predict([Ridge()], (Shift("text"),))[0].error


def test_a_class_absent_from_training_keeps_its_column():
    y = np.where(np.arange(90) == 0, 1, 2 * (ROWS.y > 0))
    [outcome] = predict([LogisticRegression()], rows=Rows(ROWS.X, y), n_classes=3)
    assert not outcome.held_out[0][:, 1].any()
    assert outcome.held_out[1][:, 1].all()
    np.testing.assert_allclose(outcome.held_out[0].sum(axis=1), 1)


def test_a_fold_with_one_class_predicts_it():
    y = (np.arange(90) == 0).astype(int)
    [outcome] = predict([LogisticRegression()], rows=Rows(ROWS.X, y), n_classes=2)
    assert (outcome.held_out[0] == [1, 0]).all()


def test_an_offset_gives_the_poisson_fit_of_statsmodels():
    offset = np.linspace(-1, 2, 90)
    y = np.random.default_rng(0).poisson(np.exp(offset + ROWS.X[:, 0] / 2)).astype(float)
    chain = fit_candidate(
        Candidate((), PoissonRegressor(alpha=0)), Rows(ROWS.X, y, offset=offset), 0
    )
    expected = sm.GLM(y, sm.add_constant(ROWS.X), sm.families.Poisson(), offset=offset).fit()
    np.testing.assert_allclose(chain.predict(ROWS.X, offset), expected.fittedvalues, rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", ["narrow", "badly scaled", "wide", "sparse"])
def test_logistic_paths_and_refits_reach_the_same_optimum(form, classes):
    X, y = table(90, 400 if form in ("wide", "sparse") else 5, classes)
    if form == "badly scaled":
        X = X * [1e4, 1e-2, 1, 1, 1] + 50
    elif form == "sparse":
        X = sparse.csr_array(X * (X > 1.5))
    estimators = [logistic_regression(C=C) for C in (0.01, 1, 30)]
    outcomes = predict(estimators, rows=Rows(X, y), folds=FOLDS[:1], n_classes=classes)
    train, held_out = FOLDS[0]
    solver = "newton-cg" if form in ("wide", "sparse") else "newton-cholesky"
    for estimator, outcome in zip(estimators, outcomes, strict=True):
        exact = clone(estimator).set_params(solver=solver, tol=1e-10).fit(X[train], y[train])
        refit = fit_candidate(Candidate((), estimator), Rows(X[train], y[train]), classes)
        assert not outcome.warnings
        for found in (outcome.held_out[0], refit.predict(X[held_out])):
            np.testing.assert_allclose(found, exact.predict_proba(X[held_out]), atol=2e-3)


def test_only_the_candidate_that_did_not_converge_is_warned_of():
    rows, folds = rows_and_folds(classes=2)
    estimators = [logistic_regression(C=C, max_iter=2) for C in (1e-5, 100)]
    easy, hard = predict(estimators, rows=rows, folds=folds, n_classes=2)
    assert not easy.warnings
    assert ["C=100 did not converge" in text for text in hard.warnings] == [True]


def test_a_lasso_that_runs_out_of_sweeps_is_warned_of_once_and_by_name():
    easy, hard = predict([Lasso(alpha, max_iter=1) for alpha in (9, 0.001)])
    assert not easy.warnings
    assert ["alpha=0.001 did not converge" in text for text in hard.warnings] == [True]


def test_a_narrow_lasso_is_refitted_to_the_very_model_that_was_scored():
    rows = Rows(ROWS.X, 1000 * ROWS.X[:, 0] + ROWS.y)  # where the solver's tolerance is coarse
    outcome, _ = predict([Lasso(0.01), Lasso(0.05)], rows=rows)
    train, held_out = FOLDS[0]
    refit = fit_candidate(Candidate((), Lasso(0.01)), rows.take(train), 0)
    np.testing.assert_allclose(outcome.held_out[0], refit.predict(rows.X[held_out]), atol=1e-9)


def test_separated_classes_without_a_penalty_are_warned_of():
    rows = Rows(ROWS.X, (ROWS.X[:, 0] > 0).astype(int))
    outcomes = predict([logistic_regression(C=C) for C in (1, np.inf)], rows=rows, n_classes=2)
    assert [len(outcome.warnings) for outcome in outcomes] == [0, 1]


def test_what_starts_before_the_deadline_gets_all_its_folds(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    first, second = predict([SVR(), Ridge()], deadline=1, progress=lambda *_: now.insert(0, 2))
    assert (first.skipped, len(first.held_out), second.skipped) == (False, 5, True)


def interrupt(done, total):
    if done >= 3:
        raise KeyboardInterrupt


def test_an_interrupted_search_resumes_and_other_work_is_not_mistaken_for_it(tmp_path):
    options = {"steps": (Shift(7),), "workers": 1, "checkpoint": tmp_path, "keep_models": [0]}
    with pytest.raises(KeyboardInterrupt):
        predict([Ridge()], progress=interrupt, **options)
    cut_short = next(tmp_path.iterdir())
    cut_short.write_bytes(cut_short.read_bytes()[:50])
    FITS.clear()
    [resumed] = predict([Ridge()], **options)
    assert FITS[7] == 3
    assert len(resumed.models) == 5
    np.testing.assert_equal(resumed.held_out, predict([Ridge()], (Shift(7),))[0].held_out)
    FITS.clear()
    predict([Ridge(2)], **options)
    predict([Ridge()], rows=Rows(ROWS.X, ROWS.y + 1), **options)
    assert FITS[7] == 10


def test_a_step_that_cannot_be_pickled_runs_under_a_checkpoint(tmp_path):
    [outcome] = predict([Ridge()], (FunctionTransformer(lambda X: X),), checkpoint=tmp_path)
    np.testing.assert_equal(outcome.held_out, predict([Ridge()])[0].held_out)


class LogTarget(Shift):
    def fit_rows(self, rows):
        return replace(rows, y=np.log(rows.y))

    def inverse(self, fitted, observed):
        return lambda values: np.exp(values) * np.exp(observed).sum() / np.exp(fitted).sum()


def test_a_model_that_memorises_its_rows_is_mapped_back_without_bias():
    X, y = table(4000, 3)
    train, test = Rows(X[:2000], np.exp(y[:2000])), Rows(X[2000:], np.exp(y[2000:]))
    forest = ExtraTreesRegressor(10, random_state=0)
    chain = fit_candidate(Candidate((LogTarget(),), forest), train, 0)
    assert chain.predict(test.X).mean() / test.y.mean() == pytest.approx(1, abs=0.1)
    assert chain.inverse(np.zeros(1)) > 1.1  # its own residuals, all zero, would give 1
