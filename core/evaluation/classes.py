"""How a classifier does, class by class."""

import numpy as np
import pandas as pd

from foldwise.evaluation import measures
from foldwise.evaluation.sample import Sample
from foldwise.target import Target

_CURVE_POINTS = 120
_ROWS_PER_CALIBRATION_BIN = 20
_MOST_CALIBRATION_BINS = 10


def class_table(sample: Sample, target: Target) -> pd.DataFrame:
    rates = (measures.recall, measures.specificity, measures.precision, measures.f1)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {rate.__name__: rate(sample)[0] for rate in rates}
    rows = np.bincount(sample.y, minlength=target.n_classes)
    return pd.DataFrame({"class": target.classes, "rows": rows, **columns})


def confusion_table(sample: Sample, target: Target) -> pd.DataFrame:
    """The pairs that occur, with their rows and their weighted share of the actual class."""
    cells, cell, rows = np.unique(
        sample.y * target.n_classes + sample.classes, return_inverse=True, return_counts=True
    )
    actual, predicted = np.divmod(cells, target.n_classes)
    with np.errstate(invalid="ignore"):
        share = np.bincount(cell, sample.weights) / sample.actual[0, actual]
    labels = np.array(target.classes, dtype=object)
    return pd.DataFrame(
        {"actual": labels[actual], "predicted": labels[predicted], "rows": rows, "share": share}
    )


def curve_table(sample: Sample, position: int) -> pd.DataFrame:
    """Points of one class's ROC and precision-recall curves, from the highest score down."""
    members, others = (side[0].cumsum() for side in sample.ranked(position))
    if not members[-1] or not others[-1]:
        return pd.DataFrame(columns=["recall", "false_positive_rate", "precision"])
    recall, false_rate = members / members[-1], others / others[-1]
    along = np.linspace(0, 2, _CURVE_POINTS)[1:]
    kept = np.unique(np.searchsorted(recall + false_rate, along))
    precision = members[kept] / (members + others)[kept]
    return pd.DataFrame(
        {"recall": recall[kept], "false_positive_rate": false_rate[kept], "precision": precision}
    )


def calibration_table(sample: Sample, target: Target) -> pd.DataFrame:
    """Stated against observed probability: of the positive class, or of the likeliest one."""
    is_binary = target.kind == "binary"
    judged = np.full(len(sample.y), target.positive) if is_binary else sample.prediction.argmax(1)
    stated = sample.prediction[np.arange(len(judged)), judged]
    n_bins = np.clip(len(stated) // _ROWS_PER_CALIBRATION_BIN, 2, _MOST_CALIBRATION_BINS)
    bins = np.digitize(stated, np.quantile(stated, np.arange(1, n_bins) / n_bins))
    weight = np.bincount(bins, sample.weights)
    filled = weight > 0
    sums = {"stated": stated, "observed": sample.y == judged}
    means = {
        name: np.bincount(bins, sample.weights * values)[filled] / weight[filled]
        for name, values in sums.items()
    }
    return pd.DataFrame({**means, "rows": np.bincount(bins)[filled]})
