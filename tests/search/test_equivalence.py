"""Random pipelines and grids give what scikit-learn's GridSearchCV gives."""

import pickle

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import ensemble, linear_model, model_selection, neighbors
from sklearn.base import is_classifier
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from support.search_cases import table

import foldwise
from foldwise.search import paths
from foldwise.search.logistic import PENALTY_NAMES

pytestmark = pytest.mark.filterwarnings("ignore")

DIRECT, ITERATIVE = 1e-9, 2e-3
ALPHAS, SIZES = [1e-3, 0.01, 0.03, 0.1, 0.3, 1, 10, 30, 1e4], [1, 3, 8]
EITHER, WEIGHTED = [True, False], [None, "balanced", {0: 3.0}]
PENALTIES = {"C": ALPHAS[:-2], "alpha": ALPHAS[3:]}
LOGISTIC = {"class_weight": WEIGHTED, "fit_intercept": EITHER}
NEIGHBOURS = {"n_neighbors": [1, 2, 3, 7, 30], "weights": ["uniform", "distance"]}
GROWN = {"max_features": [1, 1.0], "bootstrap": EITHER}
STOPPED = {"subsample": [1.0, 0.7], "n_iter_no_change": [None, 1]}
BINNED = {"early_stopping": EITHER, "n_iter_no_change": [1], "min_samples_leaf": [3]}
LIGHT = {"n_jobs": [1], "verbose": [-1], "min_child_samples": [3, 100], "colsample_bytree": [0.6]}

# The estimator, its path's grid, settings of which one value each is drawn, and the tolerance.
FAMILIES = [
    (linear_model.Ridge, {"alpha": ALPHAS}, {"fit_intercept": EITHER}, DIRECT),
    (linear_model.RidgeClassifier, {"alpha": ALPHAS}, {"class_weight": WEIGHTED}, DIRECT),
    (linear_model.Lasso, {"alpha": ALPHAS[1:]}, {"positive": EITHER}, ITERATIVE),
    (linear_model.ElasticNet, {"alpha": ALPHAS[1:]}, {"fit_intercept": EITHER}, ITERATIVE),
    *(
        (linear_model.LogisticRegression, {name: PENALTIES[name]}, LOGISTIC, ITERATIVE)
        for name in PENALTY_NAMES
    ),
    (linear_model.PoissonRegressor, {"alpha": ALPHAS[1:]}, {"fit_intercept": EITHER}, ITERATIVE),
    (neighbors.KNeighborsRegressor, NEIGHBOURS, {"algorithm": ["auto", "brute"]}, DIRECT),
    (neighbors.KNeighborsClassifier, NEIGHBOURS, {"p": [1, 2]}, DIRECT),
    (ensemble.RandomForestClassifier, {"n_estimators": SIZES}, GROWN, DIRECT),
    (ensemble.RandomForestRegressor, {"n_estimators": SIZES}, GROWN, DIRECT),
    (ensemble.ExtraTreesClassifier, {"n_estimators": SIZES}, GROWN, DIRECT),
    (ensemble.ExtraTreesRegressor, {"n_estimators": SIZES}, GROWN, DIRECT),
    (ensemble.GradientBoostingClassifier, {"n_estimators": SIZES}, STOPPED, DIRECT),
    (ensemble.GradientBoostingRegressor, {"n_estimators": SIZES}, STOPPED, DIRECT),
    (ensemble.HistGradientBoostingClassifier, {"max_iter": SIZES}, BINNED, DIRECT),
    (ensemble.HistGradientBoostingRegressor, {"max_iter": SIZES}, BINNED, DIRECT),
    (LGBMClassifier, {"n_estimators": SIZES}, LIGHT | {"class_weight": WEIGHTED[:2]}, DIRECT),
    (LGBMRegressor, {"n_estimators": SIZES}, LIGHT | {"objective": [None, "l1"]}, DIRECT),
]
STEPS = [
    "passthrough",
    StandardScaler(with_mean=False),
    SelectKBest(f_regression, k=3),
    Pipeline([("svd", TruncatedSVD(3, random_state=0)), ("scale", MaxAbsScaler())]),
]


def own_scorer(pipeline, X, y):
    """Reads the shared responses, and asks the model itself about other rows."""
    if is_classifier(pipeline):
        return np.mean(pipeline.predict(X) == y) + np.mean(pipeline.predict(X[::2]) == y[::2])
    return -mean_absolute_error(y, pipeline.predict(X)) - pipeline.predict(X[::2]).mean()


def draw_problem(draw, estimator):
    classes = draw(st.sampled_from([2, 3])) if is_classifier(estimator) else 0
    shape = draw(st.sampled_from([(90, 5), (72, 18), (48, 170)]))
    X, y = table(*shape, classes, seed=draw(st.integers(0, 99)))
    if draw(st.booleans()):  # many equal distances and values
        X = X.round()
    if isinstance(estimator, linear_model.PoissonRegressor):
        y = np.exp(y / 2).round()
    takes_sparse = "Hist" not in type(estimator).__name__
    return sparse.csr_array(X) if takes_sparse and draw(st.integers(0, 3)) == 3 else X, y, classes


def scorings(estimator, classes):
    if not classes:
        errors = ["neg_mean_squared_error", "neg_mean_absolute_error", "explained_variance"]
        return [[*errors, "neg_root_mean_squared_error", "r2"], None, own_scorer]
    named = ["accuracy", "f1_macro", "balanced_accuracy"] + ["roc_auc", "f1"] * (classes == 2)
    return [named + ["neg_log_loss"] * hasattr(estimator, "predict_proba"), None, own_scorer]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family[0].__name__)
@settings(max_examples=5, phases=[Phase.generate])  # shrinking a failure takes minutes
@given(data=st.data())
def test_scores_and_winner_are_those_of_scikit_learn(family, data):
    kind, along, others, tolerance = family
    draw = data.draw
    estimator = kind(**{name: draw(st.sampled_from(values)) for name, values in others.items()})
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=1)
    X, y, classes = draw_problem(draw, estimator)
    grid = {f"model__{name}": values for name, values in along.items()}
    grid["step"] = [draw(st.sampled_from(STEPS))]
    weighted = "Neighbors" not in kind.__name__ and draw(st.booleans())
    params = {"model__sample_weight": 1 + np.arange(len(y)) % 3} if weighted else {}
    options = {
        "scoring": draw(st.sampled_from(scorings(estimator, classes))),
        "return_train_score": draw(st.booleans()),
        "cv": 2,
        "refit": False,
        "error_score": -99,
    }
    pipeline = Pipeline([("step", "passthrough"), ("model", estimator)])
    ours = foldwise.GridSearchCV(pipeline, grid, **options).fit(X, y, **params).cv_results_
    theirs = model_selection.GridSearchCV(pipeline, grid, **options).fit(X, y, **params).cv_results_

    assert list(ours) == list(theirs)
    if sparse.issparse(X) and "Ridge" in kind.__name__:  # scikit-learn then iterates
        tolerance = 10 * ITERATIVE
    for key in [key for key in theirs if key.startswith("split")]:
        np.testing.assert_allclose(ours[key], theirs[key], tolerance, tolerance, err_msg=key)
    for key in [key for key in theirs if key.startswith("rank")]:
        means = theirs[key.replace("rank", "mean")]
        gaps = np.nanmax(means) - means
        if not ((gaps > 0) & (gaps < tolerance)).any():
            assert ours[key].argmin() == theirs[key].argmin()


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family[0].__name__)
def test_every_family_takes_its_path_and_hands_out_ordinary_models(family):
    kind, along, others, tolerance = family
    fixed = {name: values[0] for name, values in others.items()}
    if "random_state" in kind().get_params():
        fixed["random_state"] = 1
    estimators = [kind(**fixed, **params) for params in model_selection.ParameterGrid(along)]
    X, y = table(classes=3)
    [batch] = paths.fit_together(estimators, paths.Problem(X, y, faithful=True), lambda _: {})
    assert batch.positions == list(range(len(estimators)))
    for position, estimator in enumerate(estimators):
        model = pickle.loads(pickle.dumps(batch.fits.model(position)))
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        assert type(model) is kind
        assert model.get_params() == estimator.get_params()
        expected = getattr(estimator.fit(X, y), method)(X)
        np.testing.assert_allclose(getattr(model, method)(X), expected, atol=tolerance)


class Halved(linear_model.Ridge):
    def predict(self, X):
        return super().predict(X) / 2


@pytest.mark.parametrize(
    ("estimator", "grid", "scale"),
    [
        (Halved(), {"alpha": [1, 100]}, 1),
        (linear_model.Ridge(positive=True), {"alpha": [1, 100]}, 1),
        (linear_model.Ridge(), {"alpha": [-1, 0, 1, 2]}, 1),
        (linear_model.Ridge(), {"alpha": ALPHAS}, [1e6, 1e-3, 1, 1, 1]),
        (linear_model.Lasso(max_iter=1), {"alpha": [0.001, 0.01]}, 1),
        (linear_model.LogisticRegression(max_iter=2), {"C": [1, 100]}, 1),
        (linear_model.LogisticRegression(), {"C": [1, 100]}, [1e5, 1e-3, 1, 1, 1]),
        (linear_model.LogisticRegression(solver="liblinear", random_state=0), {"C": [1, 9]}, 1),
        (linear_model.LogisticRegression(), {name: [-1, 1, 2] for name in PENALTY_NAMES}, 1e3),
        (neighbors.KNeighborsRegressor(), {"n_neighbors": [1, 2, 44, 500]}, 1),
        (LGBMRegressor(boosting_type="dart", n_jobs=1, verbose=-1), {"n_estimators": [5, 20]}, 1),
        (LGBMRegressor(num_trees=4, n_jobs=1, verbose=-1), {"n_estimators": [2, 9]}, 1),
        (DecisionTreeRegressor(random_state=0), {"max_features": [1, 1.0]}, 1),
    ],
    ids=lambda value: str(value)[:40],
)
def test_settings_that_a_path_could_get_wrong_give_the_same_scores(estimator, grid, scale):
    X, y = table(classes=2)
    scoring = "neg_log_loss" if is_classifier(estimator) else None
    ours, theirs = (
        search(estimator, grid, scoring=scoring, cv=2).fit(X * scale, y).cv_results_
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    np.testing.assert_allclose(ours["mean_test_score"], theirs["mean_test_score"], atol=DIRECT)
    np.testing.assert_array_equal(ours["rank_test_score"], theirs["rank_test_score"])


def test_weak_penalties_on_separable_classes_score_as_the_stock_solver_leaves_them():
    X, _ = table(120, 8)
    options = {"param_grid": {"C": [1e2, 1e4, 1e6]}, "scoring": "neg_log_loss", "cv": 3}
    ours, theirs = (
        search(linear_model.LogisticRegression(), **options).fit(X, X[:, :3].argmax(axis=1))
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    scores = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_a_lasso_that_does_not_converge_from_zero_cannot_win_with_a_score_it_will_not_reach():
    X, _ = table(60, 400)
    y = X[:, :4].sum(axis=1)
    ours, theirs = (
        search(linear_model.Lasso(), {"alpha": np.logspace(-5, -1, 5)}, cv=3).fit(X, y)
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    assert theirs.best_index_ > 1
    assert ours.best_index_ == theirs.best_index_
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=1e-5)


def test_a_lasso_that_wins_only_by_stopping_early_wins_here_too():
    X, _ = table(60, 900)
    X += 0.7 * X[:, -1:]
    y = X[:, :6] @ [1, -1, 1, -1, 1, -1]  # on the columns that a sweep visits first
    grid = {"alpha": np.logspace(-4, 0, 5)}
    ours, theirs = (
        search(linear_model.Lasso(), grid, cv=2).fit(X, y)
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    assert ours.best_index_ == theirs.best_index_ == 0
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("shape", [(40, 400), (400, 320)])
def test_warm_started_elastic_nets_reach_the_same_optimum(shape):
    X, y = table(*shape)
    estimator = linear_model.ElasticNet(l1_ratio=0.9, tol=1e-10, max_iter=10**5)
    ours, theirs = (
        search(estimator, {"alpha": [0.05, 0.1, 0.3, 9]}, cv=[np.split(np.arange(len(y)), [-5])])
        .fit(X, y, sample_weight=1 + np.arange(len(y)) % 3)
        .cv_results_["mean_test_score"]
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_unseeded_sampling_takes_no_path():
    assert paths.path_for(ensemble.RandomForestRegressor()) is None
    assert paths.path_for(ensemble.GradientBoostingRegressor(subsample=0.5)) is None
    stopping = ensemble.HistGradientBoostingRegressor(early_stopping=True)
    assert not paths.path_for(stopping).suits(stopping, paths.Problem(*table()))


@pytest.mark.skipif(
    "categorical_features" not in ensemble.RandomForestRegressor().get_params(),
    reason="forests take categories from scikit-learn 1.10",
)
def test_a_forest_encodes_its_categories_at_every_size():
    X, y = table()
    X[:, 0] = 10 + 7 * (X[:, 0].argsort().argsort() // 15)
    forest = ensemble.RandomForestRegressor(categorical_features=[0], random_state=0)
    ours, theirs = (
        search(forest, {"n_estimators": SIZES}, cv=2).fit(X, y).cv_results_["mean_test_score"]
        for search in (foldwise.GridSearchCV, model_selection.GridSearchCV)
    )
    np.testing.assert_allclose(ours, theirs, atol=DIRECT)
