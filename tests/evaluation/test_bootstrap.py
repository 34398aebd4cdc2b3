from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, ndtr

from foldwise.evaluation.bootstrap import draw_resamples, interval
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.sample import Sample
from foldwise.target import Target

NUMBER = Target("y", "regression")
BINARY = Target("y", "binary", classes=(0, 1))


def bounds(metric, sample, seed, groups=None, **keys):
    cluster = np.arange(len(sample.y)) if groups is None else groups
    resamples = draw_resamples(cluster, seed, draws=400, **keys)
    resampled = metric.values(replace(sample, resamples=resamples))
    return interval(metric.of(sample), resampled, resamples.n_units)


def coverage(metric, draw, truth, trials=400, **keys):
    rng = np.random.default_rng(0)
    low, high = np.transpose([bounds(metric, draw(rng), seed, **keys) for seed in range(trials)])
    return np.mean((low <= truth) & (truth <= high))


def errors(values, weight=None):
    return Sample(values, np.zeros(len(values)), weight)


@pytest.mark.parametrize("n", [80, 1500])
def test_rmse_intervals_cover(n):
    def draw(rng):
        return errors(rng.normal(size=n), rng.uniform(1, 3, n))

    assert coverage(metric_named("rmse", NUMBER), draw, 1) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(("name", "truth"), [("roc_auc", ndtr(2**-0.5)), ("accuracy", ndtr(0.5))])
def test_intervals_of_class_metrics_cover(name, truth):
    def draw(rng):
        y = rng.integers(0, 2, 300)
        p = expit(rng.normal(y - 0.5))
        return Sample(y, np.column_stack([1 - p, p]))

    assert coverage(metric_named(name, BINARY), draw, truth) == pytest.approx(0.95, abs=0.03)


def test_grouped_rows_are_covered_only_when_drawn_by_group():
    groups, mae = np.repeat(np.arange(30), 10), metric_named("mae", NUMBER)

    def draw(rng):
        return errors(10 + rng.normal(size=30)[groups] + rng.normal(0, 0.3, 300))

    assert coverage(mae, draw, 10, groups=groups) == pytest.approx(0.95, abs=0.03)
    assert coverage(mae, draw, 10, trials=100) < 0.65


def test_errors_that_persist_are_covered_when_drawn_in_runs():
    def draw(rng):
        return errors(10 + np.convolve(rng.normal(size=905), np.ones(6) / 6, "valid"))

    found = coverage(metric_named("mae", NUMBER), draw, 10, in_time_order=True)
    assert found == pytest.approx(0.95, abs=0.035)


def test_rows_of_one_time_are_drawn_together():
    times = np.repeat(np.arange(10), 200)

    def draw(rng):
        return errors(10 + rng.normal(size=10)[times] + rng.normal(size=2000))

    found = coverage(metric_named("mae", NUMBER), draw, 10, 200, groups=times, in_time_order=True)
    assert found == pytest.approx(0.95, abs=0.035)


def test_a_perfect_score_or_two_groups_give_no_false_certainty():
    y = np.arange(40) % 2
    assert np.isnan(bounds(metric_named("accuracy", BINARY), Sample(y, np.eye(2)[y]), 0)).all()
    assert np.isnan(bounds(metric_named("mae", NUMBER), errors(np.arange(40.0)), 0, groups=y)).all()
