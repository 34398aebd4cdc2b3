"""The scaling methods and target transforms by name."""

from foldwise.steps.registry import Registry
from foldwise.steps.scaling.affine import MaxAbs, MinMax, Robust, Standard
from foldwise.steps.scaling.shaped import Power, Quantile
from foldwise.steps.scaling.target import BoxCoxTarget, LogTarget, SqrtTarget

SCALERS = Registry(
    "scaling method",
    none=lambda: None,
    standard=Standard,
    minmax=MinMax,
    maxabs=MaxAbs,
    robust=Robust,
    power=Power,
    quantile=Quantile,
)

TARGET_TRANSFORMS = Registry(
    "target transform", none=None, log=LogTarget, sqrt=SqrtTarget, boxcox=BoxCoxTarget
)
