"""A model family as data, and the registry of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from foldwise.models.penalties import Scale
from foldwise.schemas.target import Kind
from foldwise.steps import Style
from foldwise.target import Target

NUMERIC: tuple[Kind, ...] = ("regression", "count")
CLASSES: tuple[Kind, ...] = ("binary", "multiclass", "ordinal")
EVERY_KIND = NUMERIC + CLASSES

Params = dict[str, Any]
Grid = Mapping[str, Sequence[Any]]
Parts = tuple[tuple[Any, ...], Any]  # the model's own steps, and its estimator


@dataclass(frozen=True)
class Problem:
    """What a family's defaults may depend on."""

    target: Target
    rows: int  # in the smallest training fold
    seed: int
    scale: Callable[[], Scale]  # of the prepared matrix; measured only if asked for


@dataclass(frozen=True)
class Family:
    """A name that a recipe can list under `models`."""

    name: str
    kinds: tuple[Kind, ...]
    style: Style | None  # which preparation suits it
    build: Callable[[Problem, Params], Parts]
    grid: Callable[[Problem], Grid] = lambda _: {}
    # +1 where a larger value makes the model more flexible, -1 where it makes it simpler.
    complexity: Mapping[str, int] = field(default_factory=dict)
    flexibility: int = 0  # ranks families for `select: one_se`; lower is simpler
    prepare: Mapping[str, Any] = field(default_factory=dict)  # defaults that a recipe overrides


@dataclass(frozen=True)
class Plan:
    """A family with a grid, as a recipe or the default portfolio asks for it."""

    model: str
    grid: Mapping[str, Any] = field(default_factory=dict)
    prepare: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0  # added to the recipe's


FAMILIES: dict[str, Family] = {}


def register(family: Family) -> None:
    FAMILIES[family.name] = family
