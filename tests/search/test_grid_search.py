import multiprocessing
import os
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, model_selection
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVR
from support.search_cases import FITS, Shift, table

import foldwise
from foldwise.search.logistic import PENALTY_NAMES

ALPHAS = [0.1, 10, 1000]


def assert_same(estimator, grid, X, y, params=None, atol=1e-9, **options):
    ours, theirs = (
        search(estimator, grid, **options).fit(X, y, **params or {})
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    for key, expected in theirs.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            np.testing.assert_allclose(ours.cv_results_[key], expected, atol=atol, err_msg=key)
    assert getattr(ours, "best_index_", None) == getattr(theirs, "best_index_", None)
    return ours, theirs


def mixed_frame():
    X, y = table(120, 3)
    frame = pd.DataFrame(X, columns=list("abc")).mask(X > 1.5)
    return frame.assign(level=[f"l{i % 7}" for i in range(120)]), y


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_prefix_is_fitted_once_per_fold(n_jobs):
    pipeline = Pipeline([("a", Shift(1)), ("b", Shift()), ("model", Ridge())])
    grid = {"b__by": [2, 3], "model": [Ridge(), SVR(), SVR(C=2)]}
    FITS.clear()
    with joblib.parallel_config("threading"):
        foldwise.GridSearchCV(pipeline, grid, cv=4, refit=False, n_jobs=n_jobs).fit(*table())
    assert FITS == {1: 4, 2: 4, 3: 4}


def third(results):
    return 2


def test_lists_of_grids_with_estimators_and_nested_pipelines():
    X, y = mixed_frame()
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    prepare = make_column_transformer((numbers, list("abc")), (OneHotEncoder(), ["level"]))
    last = Pipeline([("shift", Shift()), ("model", Ridge())])
    grids = [
        {"last__model__alpha": ALPHAS, "prepare__pipeline__simpleimputer__strategy": ["median"]},
        {"last__model": [Lasso()], "last__model__alpha": [0.01, 5, 6], "last__shift__by": [1]},
        {"last": [KNeighborsRegressor()], "last__n_neighbors": [3, 9]},
    ]
    ours, theirs = assert_same(
        Pipeline([("prepare", prepare), ("last", last)]),
        grids,
        X,
        y,
        refit=third,
        cv=3,
        scoring="neg_mean_absolute_error",
    )
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), theirs.predict(X))


def test_worker_processes_give_the_same_scores():
    pipeline = make_pipeline(FunctionTransformer(lambda X: X**2), Ridge())
    grid = {"ridge__alpha": ALPHAS, "ridge__fit_intercept": [True, False]}
    assert_same(pipeline, grid, *table(), n_jobs=2)


def test_the_worker_processes_are_those_that_scikit_learn_started():
    def process(*_):
        return os.getpid()

    options = {"scoring": process, "n_jobs": 2, "refit": False}
    model_selection.GridSearchCV(Ridge(), {"alpha": ALPHAS}, **options).fit(*table())
    started = {child.pid for child in multiprocessing.active_children()}
    ours = foldwise.GridSearchCV(Ridge(), {"alpha": ALPHAS}, **options).fit(*table())
    assert ours.cv_results_["split0_test_score"][0] in started


def test_training_scores_use_transform_where_it_differs_from_fit_transform():
    X, y = mixed_frame()
    pipeline = make_pipeline(TargetEncoder(cv=model_selection.KFold(3)), Ridge())
    assert_same(pipeline, {"ridge__alpha": ALPHAS}, X[["level"]], y, return_train_score=True)


def double_in_place(X):
    X *= 2
    return X


def test_parts_that_write_to_their_input_do_not_disturb_each_other():
    pipeline = Pipeline([("a", Shift(1)), ("b", "passthrough"), ("model", Ridge())])
    writers = [StandardScaler(copy=False), FunctionTransformer(double_in_place), "passthrough"]
    grid = {"b": writers, "model": [Ridge(50, copy_X=False), SVR()]}
    X, y = table()
    assert_same(pipeline, grid, X, y)
    np.testing.assert_array_equal(X, table()[0])


def test_frozen_steps_with_equal_parameters_stay_apart():
    X, y = table()
    frozen = [FrozenEstimator(StandardScaler().fit(X * scale)) for scale in (1, 10)]
    assert_same(Pipeline([("a", frozen[0]), ("model", Ridge(9))]), {"a": frozen}, X, y)


def test_a_scorer_sees_a_whole_fitted_pipeline_and_may_change_its_rows():
    def scorer(pipeline, X, y):
        stored = pickle.loads(pickle.dumps(pipeline))
        plain = pipeline.predict(X).mean() + stored.predict(X).std()
        X[:, 0] = 0
        slope = pipeline["ridge"].coef_[0] + pipeline[0].mean_[0]
        return {"plain": plain, "blanked": pipeline.predict(X).std(), "slope": slope}

    pipeline = make_pipeline(StandardScaler(), Ridge())
    assert_same(pipeline, {"ridge__alpha": ALPHAS}, *table(), scoring=scorer, refit="slope")


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc", "f1_macro", None])
def test_weights_groups_and_named_classes(scoring):
    X, y = table(classes=2)
    params = {"sample_weight": list(1 + np.arange(90) % 4), "groups": np.arange(90) // 9}
    labels, cv = pd.Series(np.array(["yes", "no"])[y]), model_selection.GroupKFold(3)
    model = LogisticRegression(tol=1e-9)
    assert_same(
        model, {PENALTY_NAMES[-1]: [100, 1]}, X, labels, params, 1e-6, scoring=scoring, cv=cv
    )


def test_routed_weights_reach_steps_and_scorers_and_prefixes_are_still_shared():
    X, y = table()
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        ridge = Ridge().set_fit_request(sample_weight="other")
        scoring = {
            "weighted": get_scorer("r2").set_score_request(sample_weight=True),
            "plain": get_scorer("r2").set_score_request(sample_weight=False),
        }
        params = {"sample_weight": 1 + np.arange(90) % 4, "other": 1 + np.arange(90) % 7}
        pipeline = make_pipeline(Shift(5), scaler, ridge)
        FITS.clear()
        assert_same(pipeline, {"ridge__alpha": ALPHAS}, X, y, params, scoring=scoring, refit=False)
    assert FITS[5] == 5 + 5 * len(ALPHAS)


def test_a_level_unseen_in_training_is_a_failure_to_score():
    X, y = mixed_frame()
    X.loc[0, "level"] = "rare"
    pipeline = make_pipeline(OneHotEncoder(sparse_output=False), Ridge())
    search = foldwise.GridSearchCV(pipeline, {"ridge__alpha": ALPHAS}, error_score=-7)
    with pytest.warns(UserWarning, match="Scoring failed"):
        search.fit(X[["level"]], y)
    assert (search.cv_results_["split0_test_score"] == -7).all()
    assert (search.cv_results_["split1_test_score"] > -7).all()
    with pytest.raises(ValueError, match="unknown categories"):
        search.set_params(error_score="raise").fit(X[["level"]], y)


def test_several_targets():
    X, y = table()
    assert_same(Ridge(), {"alpha": ALPHAS}, X, np.column_stack([y, y**2]))


def test_several_metrics_share_the_predictions_of_an_estimator_with_no_path():
    class Counting(SVR):
        def predict(self, X):
            FITS["predictions"] += 1
            return super().predict(X)

    FITS.clear()
    scoring = ["r2", "explained_variance", "neg_median_absolute_error"]
    foldwise.GridSearchCV(Counting(), {"C": [1]}, scoring=scoring, refit=False).fit(*table())
    assert FITS["predictions"] == 5
