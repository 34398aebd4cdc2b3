import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from foldwise.evaluation.metrics import all_metrics, metric_named, why_undefined
from foldwise.evaluation.sample import Resamples, Sample
from foldwise.schemas.errors import FoldwiseError
from foldwise.target import Target

COUNT = Target("y", "count")
BINARY = Target("y", "binary", classes=("no", "yes"))
ORDINAL = Target("y", "ordinal", classes=(1, 2, 3, 4))
THREE = Target("y", "multiclass", classes=("a", "b", "c"))
seeds = st.integers(0, 10_000)


def scored(seed, target, n=120):
    rng = np.random.default_rng(seed)
    weight = rng.uniform(0.2, 3, n) if seed % 2 else None
    if not target.n_classes:
        mean = rng.gamma(2, size=n)
        return rng.poisson(mean).astype(float), mean, weight
    y = np.arange(n) % target.n_classes
    votes = rng.integers(1, 6, (n, target.n_classes)) + 2 * np.eye(target.n_classes)[y]
    return y, votes / votes.sum(axis=1, keepdims=True), weight


def assert_agree(target, y, prediction, weight, expected):
    for name, value in expected.items():
        assert metric_named(name, target).score(y, prediction, weight) == pytest.approx(value), name


@given(seeds)
def test_number_metrics_equal_scikit_learn(seed):
    y, mean, w = scored(seed, COUNT)
    peers = {
        "rmse": sk.root_mean_squared_error,
        "mse": sk.mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
        "poisson_deviance": sk.mean_poisson_deviance,
    }
    assert_agree(COUNT, y, mean, w, {n: f(y, mean, sample_weight=w) for n, f in peers.items()})


@given(seeds, st.sampled_from([0, 1]))
def test_binary_metrics_equal_scikit_learn_for_either_positive_class(seed, positive):
    y, p, w = scored(seed, BINARY)
    actual, chosen, score = y == positive, p.argmax(axis=1) == positive, p[:, positive]
    of_scores = {
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
    }
    of_classes = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "recall": sk.recall_score,
        "precision": sk.precision_score,
        "f1": sk.f1_score,
        "mcc": sk.matthews_corrcoef,
    }
    expected = {name: f(actual, score, sample_weight=w) for name, f in of_scores.items()}
    expected |= {name: f(actual, chosen, sample_weight=w) for name, f in of_classes.items()}
    expected["specificity"] = sk.recall_score(~actual, ~chosen, sample_weight=w)
    assert_agree(Target("y", "binary", classes=(0, 1), positive=positive), y, p, w, expected)


@given(seeds)
def test_ordinal_metrics_equal_scikit_learn(seed):
    y, p, w = scored(seed, ORDINAL)
    chosen = p.argmax(axis=1)
    at_most = [(y <= k, p[:, : k + 1].sum(axis=1)) for k in range(3)]
    expected = {
        "rps": np.mean([sk.brier_score_loss(*pair, sample_weight=w) for pair in at_most]),
        "roc_auc": sk.roc_auc_score(y, p, multi_class="ovr", sample_weight=w),
        "f1": sk.f1_score(y, chosen, average="macro", sample_weight=w),
        "precision": sk.precision_score(y, chosen, average="macro", sample_weight=w),
        "mcc": sk.matthews_corrcoef(y, chosen, sample_weight=w),
    }
    assert_agree(ORDINAL, y, p, w, expected)
    kappa = sk.cohen_kappa_score(y, chosen, weights="quadratic", sample_weight=w)
    assert metric_named("kappa", ORDINAL).score(y, p, w, chosen) == pytest.approx(kappa)


def test_rank_error_judges_the_median_class():
    probabilities = np.array([[0.4, 0.05, 0.3, 0.25]])
    assert metric_named("rank_error", ORDINAL).score(np.array([3]), probabilities) == 1


@pytest.mark.parametrize("target", [COUNT, BINARY, ORDINAL])
def test_a_resample_scores_as_its_repeated_rows(target):
    y, prediction, weight = scored(1, target, n=60)
    counts = np.random.default_rng(0).multinomial(60, np.full(60, 1 / 60), size=1)
    resampled = Sample(y, prediction, weight, resamples=Resamples(np.arange(60), counts))
    rows = np.repeat(np.arange(60), counts[0])
    for metric in all_metrics(target):
        repeated = metric.of(Sample(y[rows], prediction[rows], weight[rows]))
        assert metric.values(resampled)[0] == pytest.approx(repeated), metric.name


def test_a_class_absent_from_the_rows_does_not_count_as_zero():
    y = np.array([0, 0, 1, 1])
    p = np.array([[0.8, 0.1, 0.1], [0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.7, 0.1]])
    perfect = dict.fromkeys(["roc_auc", "f1", "recall", "precision", "balanced_accuracy"], 1)
    assert_agree(THREE, y, p, None, perfect | {"log_loss": sk.log_loss(y, p, labels=[0, 1, 2])})


@pytest.mark.parametrize(
    ("target", "name", "y", "prediction", "reason"),
    [
        (BINARY, "roc_auc", [1, 1], [[0.2, 0.8], [0.4, 0.6]], "only one class"),
        (BINARY, "f1", [0, 0], [[0.2, 0.8], [0.7, 0.3]], "only one class"),
        (BINARY, "precision", [0, 1], [[0.9, 0.1], [0.6, 0.4]], "never predicted"),
        (BINARY, "mcc", [0, 1], [[0.9, 0.1], [0.6, 0.4]], "never predicted"),
        (BINARY, "accuracy", [0, 1], [[np.nan, np.nan], [0.6, 0.4]], "not finite"),
        (COUNT, "r2", [0.1, 0.1, 0.1], [1.0, 2.0, 3.0], "constant"),
        (COUNT, "rmse", [], [], "no rows"),
    ],
)
def test_an_undefined_metric_is_nan_with_its_reason(target, name, y, prediction, reason):
    assert np.isnan(metric_named(name, target).score(y, prediction))
    assert reason in why_undefined(Sample(np.array(y), np.array(prediction))).en


@pytest.mark.parametrize("name", ["rmse", "mae", "poisson_deviance"])
def test_standard_error_is_the_spread_between_samples(name):
    metric = metric_named(name, COUNT)
    samples = [scored(2 * seed + 1, COUNT, n=1000) for seed in range(400)]
    stated = np.mean([metric.standard_error(*sample) for sample in samples])
    assert stated == pytest.approx(np.std([metric.score(*sample) for sample in samples]), rel=0.1)


def test_a_wrong_name_or_kind_is_refused():
    with pytest.raises(FoldwiseError, match="Did you mean 'roc_auc'"):
        metric_named("rocauc", BINARY)
    with pytest.raises(FoldwiseError, match="not a metric for the binary target"):
        metric_named("rmse", BINARY)
