"""How rows are divided for testing and validation, and where the search runs."""

from typing import Literal

from foldwise.schemas.section import Section
from foldwise.schemas.sources import SourceSpec


class SplitSpec(Section):
    test: float = 0.2
    folds: int | Literal["loo"] = 5
    seed: int = 0
    validation: float | None = None
    repeats: int = 1
    group: str | None = None
    time: str | None = None
    gap: int = 0
    test_source: SourceSpec | None = None


class ComputeSpec(Section):
    workers: int | None = None
    dask: str | None = None
