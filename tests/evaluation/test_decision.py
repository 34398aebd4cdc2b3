import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score, precision_recall_curve
from support.library import study_of

from foldwise.evaluation.decision import cross_decide, fit_decision
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.sample import Sample
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.target import Target

NUMBER = Target("y", "regression")
BINARY = Target("y", "binary", classes=("no", "yes"))
THREE = Target("y", "multiclass", classes=("a", "b", "c"))


def recipe(**keys):
    return Recipe.model_validate({"sources": "data.csv", "target": "y", **keys})


def calibrated(n):
    rng = np.random.default_rng(0)
    p = expit(rng.normal(-2, 1.5, n))
    return rng.binomial(1, p), np.column_stack([1 - p, p])


def test_the_default_rule_takes_the_most_probable_class():
    y, p = calibrated(500)
    assert (fit_decision(y, p, None, BINARY, recipe()).classes(p) == p.argmax(axis=1)).all()


@pytest.mark.parametrize("positive", [0, 1])
def test_the_threshold_reaches_the_best_f1(positive):
    y, p = calibrated(2000)
    target = Target("y", "binary", classes=("no", "yes"), positive=positive)
    chosen = fit_decision(y, p, None, target, recipe(metric="f1")).classes(p)
    precision, recall, _ = precision_recall_curve(y == positive, p[:, positive])
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    assert metric_named("f1", target).score(y, p, None, chosen) == pytest.approx(best, abs=0.003)


def rare_outcomes(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": rng.binomial(1, expit(x - 3))})


@pytest.mark.parametrize("metric", ["f1", "mcc", "balanced_accuracy"])
def test_candidates_are_compared_at_their_tuned_thresholds(metric):
    # At 0.5 only the single neighbour ever predicts the rare class, so it would win.
    models = {"logistic": {"C": 1}, "knn": {"n_neighbors": 1}}
    study = study_of(rare_outcomes(12_000), "y", models=models, metric=metric)
    fresh = rare_outcomes(30_000, seed=1)
    answers = study.predictor.predict(fresh)
    probabilities = answers[["probability_0", "probability_1"]].to_numpy()
    in_use = study.split.metric.score(fresh["y"], probabilities, None, answers["prediction"].values)
    assert study.selection.best.model == "logistic"
    assert study.selection.best.mean == pytest.approx(in_use, abs=0.04)


def test_candidates_are_compared_at_a_stated_threshold():
    study = study_of(rare_outcomes(1000), "y", models="linear", metric="f1", threshold=0.1)
    selection = study.selection
    y = study.split.train.y[selection.scored]
    assert selection.best.mean == pytest.approx(f1_score(y, selection.out_of_fold[:, 1] >= 0.1))


def test_a_threshold_tuned_on_other_rows_finds_nothing_in_noise():
    rng, settings = np.random.default_rng(0), recipe(metric="balanced_accuracy")
    metric, parts = metric_named("balanced_accuracy", BINARY), np.arange(100) % 5
    own, crossed = [], []
    for _ in range(100):
        y, p = rng.permutation(100) // 80, rng.dirichlet([1, 1], 100)
        own.append(metric.score(y, p, None, fit_decision(y, p, None, BINARY, settings).classes(p)))
        crossed.append(
            metric.score(y, p, None, cross_decide(Sample(y, p), parts, BINARY, settings))
        )
    assert np.mean(own) > 0.55
    assert np.mean(crossed) == pytest.approx(0.5, abs=0.02)


def test_costs_lead_to_the_bayes_threshold():
    y, p = calibrated(200_000)
    decision = fit_decision(y, p, None, BINARY, recipe(costs={"false_negative": 4}))
    assert decision.threshold == pytest.approx(1 / 5, abs=0.02)


def test_a_costly_mistake_is_avoided_among_three_classes():
    costs = {"mistakes": [{"actual": "c", "predicted": "a", "cost": 10}]}
    p = np.array([[0.6, 0.25, 0.15], [0.98, 0.01, 0.01]])
    assert list(fit_decision(np.array([0, 1]), p, None, THREE, recipe(costs=costs)).classes(p)) == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("target", "keys", "message"),
    [
        (NUMBER, {"threshold": 0.3}, "needs a binary"),
        (NUMBER, {"costs": {"false_negative": 2}}, "need classes"),
        (THREE, {"costs": {"false_negative": 2}}, "no positive class"),
        (THREE, {"costs": {"mistakes": [{"actual": "z", "predicted": "a", "cost": 2}]}}, "'z'"),
    ],
)
def test_a_rule_that_does_not_fit_the_target_is_refused(target, keys, message):
    with pytest.raises(FoldwiseError, match=message):
        fit_decision(np.zeros(2), np.zeros(2), None, target, recipe(**keys))


def widening(rng, n):
    mean = rng.uniform(1, 10, n)
    return mean + mean * rng.standard_t(5, n), mean


def is_covered(decision, y, mean):
    columns = decision.columns(mean)
    return (columns["lower"] <= y) & (y <= columns["upper"])


@pytest.mark.parametrize(("n", "coverage"), [(30, 0.9), (400, 0.9), (400, 0.7)])
def test_bounds_cover_as_stated(n, coverage):
    rng, settings = np.random.default_rng(0), recipe(coverage=coverage)
    decisions = [fit_decision(*widening(rng, n), None, NUMBER, settings) for _ in range(300)]
    covered = np.mean([is_covered(decision, *widening(rng, 500)) for decision in decisions])
    assert covered == pytest.approx(coverage, abs=0.012)


def test_bounds_cover_small_and_large_predictions_alike():
    rng = np.random.default_rng(0)
    decision = fit_decision(*widening(rng, 10_000), None, NUMBER, recipe())
    y, mean = widening(rng, 50_000)
    covered = is_covered(decision, y, mean)
    assert [covered[mean < 3].mean(), covered[mean > 8].mean()] == pytest.approx(
        [0.9] * 2, abs=0.02
    )


def test_weighted_bounds_cover_the_population():
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.normal(0, 1, 5000), rng.normal(0, 5, 5000)])
    weight = np.repeat([1.0, 9.0], 5000)
    decision = fit_decision(y, np.zeros(len(y)), weight, NUMBER, recipe())
    population = rng.normal(0, rng.choice([1, 5], 50_000, p=[0.1, 0.9]))
    assert is_covered(decision, population, np.zeros(50_000)).mean() == pytest.approx(0.9, abs=0.01)


def test_count_bounds_are_never_negative_and_hold_at_unseen_exposures():
    rng = np.random.default_rng(0)
    mean = rng.gamma(1, 5, 3000)
    decision = fit_decision(rng.poisson(mean), mean, None, Target("y", "count"), recipe())
    assert decision.columns(mean)["lower"].min() == 0
    large = np.full(5000, 1000.0)
    assert is_covered(decision, rng.poisson(large), large).mean() == pytest.approx(0.9, abs=0.04)


def test_few_rows_state_the_coverage_they_can_promise():
    decision = fit_decision(np.arange(4.0), np.zeros(4), None, NUMBER, recipe())
    assert decision.bounds.coverage == pytest.approx(0.8)
