"""Preparation: planned on the training rows, fitted inside each fold."""

from foldwise.steps.columns import Columns
from foldwise.steps.encoding.methods import register_encoder
from foldwise.steps.encoding.plan import plan_encoding
from foldwise.steps.missing.plan import plan_missing
from foldwise.steps.outliers.plan import plan_outliers
from foldwise.steps.preparation import Diagnosis, Option, Preparation, StagePlan, Style
from foldwise.steps.registry import load_object
from foldwise.steps.scaling.plan import plan_scaling
from foldwise.steps.step import takes_columns
from foldwise.steps.tracing import (
    check_prepared,
    feature_origins,
    learned,
    linear_units,
    unseen_levels,
)

__all__ = [
    "Columns",
    "Diagnosis",
    "Option",
    "Preparation",
    "StagePlan",
    "Style",
    "check_prepared",
    "feature_origins",
    "learned",
    "linear_units",
    "load_object",
    "plan_encoding",
    "plan_missing",
    "plan_outliers",
    "plan_scaling",
    "register_encoder",
    "takes_columns",
    "unseen_levels",
]
