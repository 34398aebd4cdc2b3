"""The recipe: everything that decides a run."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from foldwise.schemas.errors import suggest
from foldwise.schemas.evaluation import EvaluationSettings
from foldwise.schemas.features import ColumnFeatures, ForecastSpec
from foldwise.schemas.operations import OperationSettings
from foldwise.schemas.prepare import ColumnPreparation, PrepareSpec
from foldwise.schemas.section import Many, Section
from foldwise.schemas.sources import ColumnRules, ContractSpec, JoinSpec, SourceSpec
from foldwise.schemas.split import ComputeSpec, SplitSpec
from foldwise.schemas.target import TargetSpec


class ColumnSpec(ColumnFeatures, ColumnPreparation, ColumnRules):
    """One column's contract and its overrides of `prepare`."""


class TrainingSettings(Section):
    name: str = ""
    """The MLflow experiment and registered model."""
    sources: dict[str, SourceSpec] = Field(min_length=1)
    """The first is the main table."""
    joins: list[JoinSpec] = []
    target: TargetSpec
    features: Many[str] | None = None
    """Default: all usable columns."""
    exclude: Many[str] = []
    """Columns that are never used as features."""
    weight: str | None = None
    """The column with sampling weights."""
    columns: dict[str, ColumnSpec] = {}
    contract: ContractSpec = Field(default_factory=ContractSpec)
    split: SplitSpec = Field(default_factory=SplitSpec)
    forecast: ForecastSpec | None = None
    prepare: PrepareSpec = Field(default_factory=PrepareSpec)
    models: dict[str, dict[str, Any]] | None = Field(None, min_length=1)
    """The families that compete, each with its grid. Default: a portfolio chosen by size."""
    metric: str | None = None
    select: Literal["best", "one_se"] = "best"
    effort: Literal["quick", "standard", "thorough"] = "standard"
    """How much work the default portfolio does."""
    time_limit: float | None = Field(None, gt=0)
    """Seconds after which the search starts no further model."""
    compute: ComputeSpec = Field(default_factory=ComputeSpec)


class Recipe(OperationSettings, EvaluationSettings, TrainingSettings):
    """A foldwise recipe. Only `sources` and `target` are required."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @property
    def folder(self) -> Path:
        """The folder that the recipe's relative paths start from."""
        return self._folder

    @field_validator("sources", mode="before")
    @classmethod
    def _paths_stand_for_sources(cls, sources: Any) -> Any:
        if isinstance(sources, str):
            sources = {"data": sources}
        if not isinstance(sources, dict):
            return sources
        return {name: {"path": s} if isinstance(s, str) else s for name, s in sources.items()}

    @field_validator("target", mode="before")
    @classmethod
    def _name_stands_for_target(cls, target: Any) -> Any:
        return {"column": target} if isinstance(target, str | int) else target

    @field_validator("models", mode="before")
    @classmethod
    def _names_stand_for_default_grids(cls, models: Any) -> Any:
        if isinstance(models, str):
            models = [name.strip() for name in models.split(",")]
        if isinstance(models, list | tuple) and all(isinstance(name, str) for name in models):
            return {name: {} for name in models}
        if isinstance(models, dict):
            return {name: {} if grid is None else grid for name, grid in models.items()}
        return models

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for join in self.joins:
            if join.source not in self.sources:
                hint = suggest(join.source, self.sources)
                raise ValueError(f"joins: there is no source '{join.source}'. {hint}")
        # MLflow refuses several signs in the name of a model.
        self.name = re.sub(r"[^\w-]+", "-", self.name or self.target.column).strip("-") or "model"
        return self

    def anchored(self, folder: Path) -> Self:
        """This recipe with its relative paths taken from `folder`."""
        test_source = self.split.test_source and self.split.test_source.anchored(folder)
        recipe = self.model_copy(
            update={
                "sources": {name: spec.anchored(folder) for name, spec in self.sources.items()},
                "split": self.split.model_copy(update={"test_source": test_source}),
            }
        )
        recipe._folder = folder
        return recipe

    def role_columns(self) -> dict[str, str]:
        """The columns that play a part other than feature, by the key that names them."""
        roles = {
            "target": self.target.column,
            "target.exposure": self.target.exposure,
            "weight": self.weight,
            "split.group": self.split.group,
            "split.time": self.split.time,
        }
        return {key: column for key, column in roles.items() if column is not None}
