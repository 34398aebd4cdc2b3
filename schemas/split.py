"""How rows are divided for testing and validation, and where the search runs."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from foldwise.schemas.section import Section
from foldwise.schemas.sources import SourceSpec


class SplitSpec(Section):
    test: float = Field(0.2, ge=0, lt=1)
    """The share of rows kept for the final test; 0 trains on all rows."""
    folds: int | Literal["loo"] = 5
    """The number of folds, or `loo` to leave out one row (or group) at a time."""
    seed: int = Field(0, ge=0, lt=2**31)
    validation: float | None = Field(None, gt=0, lt=1)
    """Validate on one set, this share of the training rows, in place of folds."""
    repeats: int = Field(1, ge=1, le=100)
    """How many times the folds or the validation set are drawn."""
    stratify: bool = True
    """Give every part the same mix of classes."""
    group: str | None = None
    """A column whose equal values never fall on both sides of a split."""
    time: str | None = None
    """A column of dates or numbers; held-out rows are always later than training rows."""
    gap: int = Field(0, ge=0)
    """How many distinct times are left unused before each held-out part."""
    test_source: SourceSpec | None = None
    """A table of test rows, in place of a share of the main table."""

    @field_validator("folds", mode="before")
    @classmethod
    def _check_folds(cls, folds: object) -> object:
        if folds != "loo" and not (str(folds).isdecimal() and int(str(folds)) >= 2):
            raise ValueError("give a whole number from 2 up, or 'loo'")
        return folds

    @field_validator("test_source", mode="before")
    @classmethod
    def _path_stands_for_source(cls, source: object) -> object:
        return {"path": source} if isinstance(source, str) else source

    @model_validator(mode="after")
    def _check_scheme(self) -> Self:
        if self.gap and self.time is None:
            raise ValueError("gap needs time, the column that orders the rows")
        if self.folds == "loo" and (self.time is not None or self.validation):
            raise ValueError("folds: loo cannot be combined with time or validation; drop one")
        if self.repeats > 1 and (self.time is not None or self.folds == "loo"):
            raise ValueError("repeats would give the same folds each time under time or loo")
        return self


class ComputeSpec(Section):
    workers: int | None = Field(None, ge=1)
    """Threads on this machine. Default: one for each core."""
    dask: str | None = None
    """The address of a Dask scheduler, such as tcp://10.0.0.5:8786."""
