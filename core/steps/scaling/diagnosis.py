"""The numbers' ranges and skew."""

import numpy as np
import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.steps.columns import Columns, observed
from foldwise.steps.preparation import Diagnosis
from foldwise.steps.sampling import diagnosis_rows
from foldwise.steps.summaries import mean_and_deviation
from foldwise.steps.wording import quoted

_MOST_ROWS = 100_000
_STRONG_SKEW = 2.0


def diagnose_spread(columns: Columns) -> Diagnosis:
    """Ranges are of all training rows; moments are of a sample."""
    sample = diagnosis_rows(columns, _MOST_ROWS)
    rows = []
    for name, values in columns.measurements().items():
        if len(known := observed(values[sample])):
            mean, deviation = mean_and_deviation(known)
            scores = (known - mean) / (deviation or np.inf)
            skew = (scores * scores) @ scores / len(known)
            rows.append(
                (name, mean, deviation, np.fmin.reduce(values), np.fmax.reduce(values), skew)
            )
    if not rows:
        return Diagnosis()
    table = pd.DataFrame(rows, columns=["column", "mean", "std", "min", "max", "skew"])
    names = quoted(table["column"][table["skew"].abs() > _STRONG_SKEW])
    skewed = Notice(
        f"Strongly skewed, so power or quantile scaling may help a linear model: {names}.",
        f"Muy asimétricas; escalarlas con power o quantile puede ayudar al modelo lineal: {names}.",
    )
    return Diagnosis([skewed] if names else [], {"spread": table})
