"""The stages between validation and evaluation. The four in the middle plan; the search fits."""

from foldwise.evaluation.study import Split
from foldwise.steps import StagePlan, plan_encoding, plan_missing, plan_outliers, plan_scaling
from foldwise.training.search import search
from foldwise.training.split import split

__all__ = ["encode", "handle_missing", "handle_outliers", "normalize", "search", "split"]


def handle_missing(divided: Split) -> StagePlan:
    return plan_missing(divided.train, divided.dataset.types, divided.target, divided.recipe)


def handle_outliers(divided: Split) -> StagePlan:
    return plan_outliers(divided.train, divided.dataset.types, divided.target, divided.recipe)


def normalize(divided: Split) -> StagePlan:
    return plan_scaling(divided.train, divided.dataset.types, divided.target, divided.recipe)


def encode(divided: Split) -> StagePlan:
    return plan_encoding(divided.train, divided.dataset.types, divided.target, divided.recipe)
