"""The four stages' plans, and the pipelines they make for each style of model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

import pandas as pd

from foldwise.schemas.notice import Notice

Style = Literal["linear", "distance", "forest", "boosting"]


@dataclass(frozen=True)
class Needs:
    """What a model asks of its preparation. The recipe's explicit choices override it."""

    style: Style
    scale: str | None = None
    encode: str | None = None
    target: Sequence[str] = ("none",)
    curved: bool = False  # takes the linear style, but can fit any curve to a feature

    @property
    def trees(self) -> bool:
        return self.style in ("forest", "boosting")


@dataclass(frozen=True)
class Option:
    """Unfitted steps, with the searched choices that led to them."""

    params: dict[str, Any]
    steps: tuple[Any, ...]


@dataclass(frozen=True)
class Diagnosis:
    notices: list[Notice] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class StagePlan:
    diagnosis: Diagnosis
    alternatives: Callable[[Needs], list[Option]]
    # A user's step at the end gets a complete, scaled matrix, whatever the model.
    has_end_step: bool = False


@dataclass(frozen=True)
class Preparation:
    missing: StagePlan
    outliers: StagePlan
    scaling: StagePlan
    encoding: StagePlan

    def options(self, style: Style, **defaults: Any) -> list[Option]:
        """Every searched pipeline from a typed frame to a matrix. `defaults` are as in `Needs`."""
        needs = Needs(style, **defaults)
        if self.encoding.has_end_step:
            needs = replace(needs, style="distance" if needs.trees else style, curved=True)
        plans = (self.outliers, self.missing, self.encoding, self.scaling)
        return combine(plan.alternatives(needs) for plan in plans)


def combine(alternatives: Iterable[list[Option]]) -> list[Option]:
    """Every way to take one option from each list, with the steps in fitted order."""
    return [
        Option(
            {key: value for part in parts for key, value in part.params.items()},
            tuple(sorted((step for part in parts for step in part.steps), key=lambda s: s.rank)),
        )
        for parts in product(*alternatives)
    ]
