"""The formulas behind the metrics. Each gives NaN where it is undefined."""

import numpy as np
from scipy.special import xlogy

from foldwise.evaluation.sample import Sample

_TINY = np.finfo(float).eps


def squared_error(sample: Sample) -> np.ndarray:
    return (sample.y - sample.prediction) ** 2


def absolute_error(sample: Sample) -> np.ndarray:
    return np.abs(sample.y - sample.prediction)


def poisson_deviance(sample: Sample) -> np.ndarray:
    mean = np.maximum(sample.prediction, _TINY)
    return 2 * (xlogy(sample.y, sample.y / mean) - sample.y + mean)


def unexplained_share(sample: Sample) -> np.ndarray:
    """Each row's squared error as a share of the target's variance."""
    return squared_error(sample) / _variance(sample)[0]


def r2(sample: Sample) -> np.ndarray:
    return 1 - sample.mean(squared_error(sample)) / _variance(sample)


def _variance(sample: Sample) -> np.ndarray:
    centred = sample.y - sample.y[0]
    square = sample.mean(centred**2)
    variance = square - sample.mean(centred) ** 2
    return np.where(variance > 1e-12 * square, variance, np.nan)


def _probability_of_actual(sample: Sample) -> np.ndarray:
    return sample.prediction[np.arange(len(sample.y)), sample.y]


def log_loss(sample: Sample) -> np.ndarray:
    return -np.log(np.maximum(_probability_of_actual(sample), _TINY))


def brier(sample: Sample) -> np.ndarray:
    """Halved for two classes, so that it is the squared error of one probability."""
    squares = np.einsum("ij,ij->i", sample.prediction, sample.prediction)
    losses = squares - 2 * _probability_of_actual(sample) + 1
    return losses / 2 if sample.n_classes == 2 else losses


def ranked_probability(sample: Sample) -> np.ndarray:
    cumulative = sample.prediction[:, :-1].cumsum(axis=1)
    reached = sample.y[:, None] <= np.arange(sample.n_classes - 1)
    return ((cumulative - reached) ** 2).mean(axis=1)


def is_right(sample: Sample) -> np.ndarray:
    return (sample.y == sample.classes).astype(float)


def rank_error(sample: Sample) -> np.ndarray:
    return np.abs(sample.y.astype(float) - sample.classes)


def kappa(sample: Sample) -> np.ndarray:
    """Cohen's kappa with quadratic weights."""
    y, chosen = sample.y.astype(float), sample.classes.astype(float)
    by_chance = sample.mean(y**2 + chosen**2) - 2 * sample.mean(y) * sample.mean(chosen)
    return 1 - sample.mean((y - chosen) ** 2) / np.where(by_chance > 1e-12, by_chance, np.nan)


def mcc(sample: Sample) -> np.ndarray:
    total = sample.total[:, None]
    actual, predicted = sample.actual / total, sample.predicted / total
    covariance = sample.hits.sum(axis=1) / sample.total - (actual * predicted).sum(axis=1)
    spread = (1 - (actual**2).sum(axis=1)) * (1 - (predicted**2).sum(axis=1))
    varied = ((actual > 0).sum(axis=1) > 1) & ((predicted > 0).sum(axis=1) > 1)
    return np.where(varied, covariance / np.sqrt(spread), np.nan)


# The next four have a column for each class.


def recall(sample: Sample) -> np.ndarray:
    return sample.hits / sample.actual


def precision(sample: Sample) -> np.ndarray:
    return sample.hits / sample.predicted


def specificity(sample: Sample) -> np.ndarray:
    others = sample.actual.sum(axis=1, keepdims=True) - sample.actual
    return np.where(others > 0, 1 - (sample.predicted - sample.hits) / others, np.nan)


def f1(sample: Sample) -> np.ndarray:
    return np.where(sample.actual > 0, 2 * sample.hits / (sample.actual + sample.predicted), np.nan)


def roc_auc(sample: Sample, position: int) -> np.ndarray:
    members, others = sample.ranked(position)
    above = members.cumsum(axis=1)
    return (others * (above - members / 2)).sum(axis=1) / (above[:, -1] * others.sum(axis=1))


def average_precision(sample: Sample, position: int) -> np.ndarray:
    members, others = sample.ranked(position)
    found = members.cumsum(axis=1)
    precisions = found / np.maximum(found + others.cumsum(axis=1), np.finfo(float).tiny)
    return (members * precisions).sum(axis=1) / found[:, -1]


def macro(sample: Sample, by_class: np.ndarray) -> np.ndarray:
    """The mean over the classes that occur: an absent class has no score, least of all 0."""
    present = sample.actual > 0
    return np.where(present, by_class, 0).sum(axis=1) / present.sum(axis=1)
