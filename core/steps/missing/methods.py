"""The imputation methods by name."""

from foldwise.steps.missing.knn import Knn
from foldwise.steps.missing.mice import Mice
from foldwise.steps.missing.simple import Constant, Mean, Median, Mode
from foldwise.steps.registry import Registry

IMPUTERS = Registry(
    "imputation method",
    drop=Median,  # the fill for rows to be scored, which are never dropped
    mean=Mean,
    median=Median,
    mode=Mode,
    constant=Constant,
    knn=Knn,
    mice=Mice,
)
