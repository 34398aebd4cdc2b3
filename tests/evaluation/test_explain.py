import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence as peer_dependence
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from support.library import study_of
from support.outcomes import outcomes, target_of

from foldwise.evaluation.dependence import partial_dependence
from foldwise.evaluation.explain import explain
from foldwise.evaluation.importance import leading_columns, permutation_importance
from foldwise.evaluation.learning import split_error
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.probes import some_rows
from foldwise.rows import Rows
from foldwise.target import Target


def normal_table(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("c")


def test_importance_equals_its_value_in_theory():
    X = normal_table(5000, 3)

    def predict(X, offset):
        return (2 * X["c0"] + X["c1"]).to_numpy()

    mse = metric_named("mse", Target("y", "regression"))
    found = permutation_importance(predict, Rows(X, predict(X, None)), list(X), mse, 50_000, 0)
    # Shuffling a column of unit variance with slope b adds 2b² to the squared error.
    assert list(found["importance"]) == pytest.approx([8, 2, 0], rel=0.05)
    assert found["low"][0] < 8 < found["high"][0]


def test_the_drivers_of_a_very_wide_table_are_found_with_few_rows():
    asked = []

    def predict(X, offset):
        asked.append(len(X))
        return (X["c7"] + X["c800"] * X["c1999"]).to_numpy()

    found = leading_columns(predict, Rows(normal_table(100, 2000)), 1000, 0)
    assert set(found[:3]) == {"c7", "c800", "c1999"}
    assert sum(asked) < 5000


def test_a_sample_by_class_keeps_rare_rows_and_the_class_shares():
    y = (np.arange(10_000) < 50) * 1
    part = some_rows(Rows(normal_table(10_000, 1), y), 300, 0, by_class=True)
    assert part.y.sum() >= 15
    assert np.average(part.y, weights=part.weight) == pytest.approx(0.005)


def test_a_sample_leaves_out_rows_without_weight():
    weight = (np.arange(1000) < 10) * 1.0
    assert list(some_rows(Rows(normal_table(1000, 1), None, weight), 15, 0).weight) == [1] * 10


def test_partial_dependence_equals_scikit_learn():
    X = normal_table(150, 2)
    model = KNeighborsRegressor().fit(X, X["c0"] * X["c1"] + X["c0"] ** 2)
    (found,) = partial_dependence(lambda X, _: model.predict(X), Rows(X), ["c0"], 10_000)
    peer = peer_dependence(model, X, ["c0"], custom_values={"c0": found.values})
    np.testing.assert_allclose(found.means, peer["average"][0])


def test_importance_is_by_original_column():
    found = explain(study_of(outcomes("regression", n=2000), "y", models="ridge"))
    assert list(found.importance["column"]) == ["x", "z", "group", "noise"]
    assert [each.column for each in found.dependence] == ["x", "z", "group"]


@pytest.mark.parametrize(
    ("kind", "target", "model"),
    [
        ("regression", "y", "linear"),
        ("binary", {"column": "y", "positive": "no"}, "linear"),
        ("count", target_of("count"), {"poisson": {"alpha": 0}}),
    ],
)
def test_an_unpenalised_winner_has_the_plain_models_slopes(kind, target, model):
    found = explain(study_of(outcomes(kind), target, models=model, features=["x", "z", "noise"]))
    winner, plain = (t.set_index("term")["estimate"] for t in (found.coefficients, found.effects))
    assert winner.to_dict() == pytest.approx(plain.to_dict(), rel=1e-2)


def test_the_plain_model_is_judged_on_rows_it_has_not_seen():
    frame = outcomes("regression")[["x", "z", "y"]]
    study = study_of(frame, "y", models="knn", split={"test": 0})
    positions, predictions = explain(study).plain_predictions
    fitted, held_out = (study.split.train.take(side) for side in study.split.folds[0])
    expected = LinearRegression().fit(fitted.X, fitted.y).predict(held_out.X)
    assert sorted(positions) == list(range(300))
    np.testing.assert_allclose(predictions[: len(expected)], expected)


def test_the_lasso_path_passes_through_the_winner_and_ends_at_zero():
    alphas = [0.001, 0.01, 0.1, 10]
    found = explain(study_of(outcomes("regression"), "y", models={"lasso": {"alpha": alphas}}))
    at_choice = found.path.coefficients[alphas.index(found.path.chosen)]
    winner = found.coefficients.set_index("term")["prepared"]
    np.testing.assert_allclose(at_choice, winner[found.path.features], atol=1e-3)
    assert not found.path.coefficients[-1].any()


@pytest.mark.parametrize(
    ("models", "verdict"),
    [
        ({"polynomial": {"degree": [1, 2]}}, "richest"),
        ({"polynomial": {"degree": [1, 2, 3, 4, 5]}}, "balanced"),
        ({"knn": {"n_neighbors": [5, 60, 120]}}, "richest"),
        ({"ridge": {"alpha": [1e-6, 1e-5]}}, "flat"),
    ],
)
def test_verdicts_on_a_cubic(models, verdict):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 3, 300)
    frame = pd.DataFrame({"x": x, "y": x**3 + rng.normal(size=300)})
    assert explain(study_of(frame, "y", models=models, explain="none")).curves[0].verdict == verdict


def test_knn_on_noise_overfits_and_is_warned_of_its_dimensions():
    study = study_of(normal_table(300, 41), "c0", models={"knn": {"n_neighbors": [1, 3, 30]}})
    found = explain(study)
    assert found.curves[0].verdict == "simplest"
    assert "too many dimensions" in found.notices[0].en


def test_decision_regions_follow_the_true_boundary():
    frame = normal_table(500, 3).assign(y=lambda rows: (rows["c0"] + rows["c1"] > 0) * 1)
    study = study_of(frame, "y", models="logistic")
    regions = explain(study).regions
    across, down = ((edges[1:] + edges[:-1]) / 2 for edges in regions.edges)
    assert set(regions.columns) == {"c0", "c1"}
    assert np.mean(regions.classes == (across[:, None] + down > 0)) > 0.97


def test_the_error_splits_into_its_known_parts():
    rng = np.random.default_rng(0)
    pairs = 2 + rng.normal(0, 0.5, (3, 2, 20_000))
    check = Rows(np.zeros(20_000), rng.normal(size=20_000))
    assert split_error(pairs, check) == pytest.approx((0.25, 2**2 + 1), rel=0.03)


def test_the_learning_curve_uses_the_models_threshold():
    keys = {"models": "linear", "metric": "recall", "threshold": 1e-6, "explain": "full"}
    curve = explain(
        study_of(outcomes("binary", n=1000), target_of("binary"), **keys)
    ).learning.curve
    assert list(curve["validation"]) == [1] * 5


def test_full_explanation_tells_a_noisy_fit_from_a_stiff_one():
    def variance_share(models):
        study = study_of(outcomes("regression", n=600), "y", models=models, explain="full")
        learning = explain(study).learning
        assert list(learning.curve["rows"]) == [48, 96, 192, 288, 384]
        return learning.variance / (learning.variance + learning.rest)

    # One neighbour repeats the noise, so its variance is half its error.
    assert variance_share({"knn": {"n_neighbors": 1}}) == pytest.approx(0.5, abs=0.15)
    assert variance_share("linear") < 0.08
