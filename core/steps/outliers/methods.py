"""The outlier rules by name."""

from foldwise.steps.outliers.cook import Cook
from foldwise.steps.outliers.isolation import Isolation
from foldwise.steps.outliers.limits import Iqr, Mad, Quantile, ZScore
from foldwise.steps.registry import Registry

RULES = Registry(
    "outlier rule",
    iqr=Iqr,
    zscore=ZScore,
    mad=Mad,
    quantile=Quantile,
    isolation=Isolation,
    cook=Cook,
)
