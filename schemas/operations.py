"""How a recipe runs unattended."""

from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from foldwise.schemas.errors import suggest
from foldwise.schemas.section import Section
from foldwise.schemas.sources import SourceSpec


class ScheduleSpec(Section):
    """When a flow runs under `foldwise up`."""

    cron: str | None = None
    """Five fields, such as "0 6 * * *"."""
    interval: timedelta | None = Field(default=None, ge=timedelta(seconds=1))
    """Seconds, or an ISO 8601 duration such as PT6H."""
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        if name not in (zones := available_timezones()):
            raise ValueError(f"there is no time zone '{name}'. {suggest(name, sorted(zones))}")
        return name

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise ValueError("give either cron or interval")
        return self


class PromotionSpec(Section):
    """When a new model becomes the champion."""

    automatic: bool = True
    """If false, only `foldwise promote` changes the champion."""
    thresholds: dict[str, float] = Field(default_factory=dict)
    """The worst acceptable test value of each metric."""
    min_rows: int = Field(default=30, ge=1)
    """The fewest rows, new to both models, on which a champion can be replaced."""


class OutputSpec(Section):
    """Where predictions go: a CSV or Parquet file, or a SQL table."""

    path: str | None = None
    url: str | None = None
    table: str | None = None
    mode: Literal["replace", "append"] = "replace"
    """For a table. `append` keeps other batches and replaces an earlier try at the same one."""

    @model_validator(mode="after")
    def _check_choice(self) -> Self:
        if bool(self.path) == bool(self.url) or bool(self.url) != bool(self.table):
            raise ValueError("give either path, or url and table")
        if self.path and self.mode == "append":
            raise ValueError("only a table can be appended to")
        return self

    def anchored(self, folder: Path) -> Self:
        """This output with a relative file, or SQLite database, taken from `folder`."""
        if self.path:
            return self.model_copy(update={"path": str(folder / Path(self.path).expanduser())})
        database = SourceSpec(url=self.url, table=self.table).anchored(folder)
        return self.model_copy(update={"url": database.url})


class BatchSpec(Section):
    source: SourceSpec | None = None
    """The new rows. They stand for the recipe's main table."""
    schedule: ScheduleSpec | None = None

    @field_validator("source", "out", mode="before", check_fields=False)
    @classmethod
    def _text_stands_for_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


class ScoreSpec(BatchSpec):
    """Batch scoring with the champion."""

    out: OutputSpec | None = None

    @model_validator(mode="after")
    def _check_schedule(self) -> Self:
        if self.schedule and not (self.source and self.out):
            raise ValueError("a schedule needs source and out")
        return self


class MonitorSpec(BatchSpec):
    """Watching new data for drift and lost accuracy."""

    min_shift: float = Field(default=0.1, gt=0, lt=1)
    """The smallest share of rows that must have moved for an alert."""
    retrain: bool = False
    """Whether an alert starts the train deployment."""

    @model_validator(mode="after")
    def _check_schedule(self) -> Self:
        if self.schedule and not self.source:
            raise ValueError("a schedule needs source")
        return self


class OperationSettings(Section):
    """Top-level recipe keys about schedules, promotion, scoring and monitoring."""

    schedule: ScheduleSpec | None = None
    """When to train."""
    promotion: PromotionSpec = Field(default_factory=PromotionSpec)
    score: ScoreSpec = Field(default_factory=ScoreSpec)
    monitor: MonitorSpec = Field(default_factory=MonitorSpec)
