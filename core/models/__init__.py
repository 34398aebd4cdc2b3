"""The model families a recipe can name. Each module registers its own when imported."""

from foldwise.models import (  # noqa: F401
    baseline,
    boosting,
    forest,
    kernel,
    knn,
    linear,
    negative_binomial,
    ordinal,
    poisson,
    polynomial,
    ridge_auto,
    spline,
)
from foldwise.models.family import FAMILIES, Family, Plan, register
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.target import Target

__all__ = ["Family", "Plan", "family_named", "register"]


def family_named(name: str, target: Target) -> Family:
    suitable = [family.name for family in FAMILIES.values() if target.kind in family.kinds]
    if name in suitable:
        return FAMILIES[name]
    if name in FAMILIES:
        raise FoldwiseError(
            f"models: '{name}' does not suit the {target.kind} target '{target.column}'. "
            f"Choose from: {', '.join(suitable)}; or state the kind with --kind."
        )
    raise FoldwiseError(f"models: there is no '{name}'. {suggest(name, [*suitable, 'ensemble'])}")
