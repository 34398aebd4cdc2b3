"""Each recipe's train, score and monitor deployments."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from foldwise.flows.launch import ANY_TABLE
from foldwise.flows.monitor import monitor
from foldwise.flows.score import score
from foldwise.flows.train import train
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.operations import ScheduleSpec
from foldwise.schemas.recipe import Recipe


def deployments(recipes: Mapping[Path, Recipe], pool: str | None = None) -> list[RunnerDeployment]:
    """They name the recipe's file, so an edit counts from the next run."""
    found = [_deployment(train, ANY_TABLE, {}, None, pool)]
    for path, recipe in recipes.items():
        file = str(path.resolve())
        found += [
            _deployment(train, recipe.name, {"data": file}, recipe.schedule, pool),
            _deployment(score, recipe.name, {"model": file}, recipe.score.schedule, pool),
            _deployment(monitor, recipe.name, {"model": file}, recipe.monitor.schedule, pool),
        ]
    return found


def _deployment(
    flow: Flow, name: str, parameters: dict[str, Any], when: ScheduleSpec | None, pool: str | None
) -> RunnerDeployment:
    return RunnerDeployment.from_flow(
        flow,
        name,
        parameters=parameters,
        schedules=[_schedule(when, name)] if when else [],
        paused=False,
        concurrency_limit=None if name == ANY_TABLE else 1,
        # A file path would break the flows' imports when foldwise is installed from a wheel.
        entrypoint_type=EntrypointType.MODULE_PATH,
        work_pool_name=pool,
        job_variables={"working_dir": str(Path.cwd())} if pool else None,
    )


def _schedule(when: ScheduleSpec, name: str) -> Schedule:
    if when.interval is not None:
        # Counted from a fixed midnight, or every restart would put the next run off.
        anchor = datetime(2024, 1, 1, tzinfo=ZoneInfo(when.timezone))
        return Interval(when.interval, anchor_date=anchor, timezone=when.timezone, slug="recipe")
    try:
        return Cron(str(when.cron), timezone=when.timezone, slug="recipe")
    except ValueError:
        raise FoldwiseError(
            f"{name}: '{when.cron}' is not a cron expression. For 06:00 daily, write \"0 6 * * *\"."
        ) from None
