"""LogisticRegression's penalty, which scikit-learn 1.9 takes as `C` and 1.10 as `alpha` = 1 / C."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

_TAKES_ALPHA = "alpha" in LogisticRegression().get_params()

PENALTY_NAMES = ("C", "alpha") if _TAKES_ALPHA else ("C",)
L1_SOLVER = "auto" if _TAKES_ALPHA else "saga"


def logistic_regression(C: Any = 1.0, **params: Any) -> LogisticRegression:
    """A `C` that is not a positive number is handed on, for the estimator to refuse by name."""
    penalty = {"alpha": 1 / C} if _TAKES_ALPHA and _is_above_zero(C) else {"C": C}
    return LogisticRegression(**penalty, **params)


def alpha_of(estimator: LogisticRegression) -> Any:
    """1 / C however it was given, or None if the estimator would refuse it."""
    alpha = getattr(estimator, "alpha", 1.0)
    if _TAKES_ALPHA and estimator.C == "deprecated":
        return alpha
    return 1 / np.float64(estimator.C) if alpha == 1 and _is_above_zero(estimator.C) else None


def _is_above_zero(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0
