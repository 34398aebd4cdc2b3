"""Registering the deployments, and running what the schedules and the UI ask for."""

import asyncio
import gc
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from foldwise.flows.deployments import deployments
from foldwise.flows.launch import RUNNER_PID
from foldwise.flows.noted import record_noted_runs
from foldwise.flows.recovery import close_dead_runs, close_unstarted_runs
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.services.child import ChildServer
from foldwise.services.connection import connected
from foldwise.tracking.addresses import addresses
from foldwise.tracking.runs import experiment_named, last_training
from foldwise.tracking.store import open_store

_RUNS_AT_ONCE = 4
_SECONDS_BETWEEN_CHECKS = 1


def serve_recipes(
    recipes: Mapping[Path, Recipe], servers: Sequence[ChildServer], sole_runner: bool
) -> None:
    """Until Ctrl-C or SIGTERM, which also end the runs under way."""
    wanted = deployments(recipes)
    for server in servers:
        server.wait_until_ready()
    os.environ[RUNNER_PID] = str(os.getpid())
    with connected(os.environ["PREFECT_API_URL"], os.environ.get("PREFECT_API_AUTH_STRING")):
        runner = Runner(
            "foldwise",
            query_seconds=_SECONDS_BETWEEN_CHECKS,
            prefetch_seconds=_SECONDS_BETWEEN_CHECKS,
            limit=_RUNS_AT_ONCE,
        )
        served: list[Any] = [runner.add_deployment(deployment) for deployment in wanted]
        close_dead_runs()
        if sole_runner:
            close_unstarted_runs(served)
        gc.freeze()
        asyncio.run(_supervise(runner, servers, _links(recipes)))
        close_dead_runs()


def deploy(recipes: Mapping[Path, Recipe], pool: str) -> None:
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            raise FoldwiseError(
                f"There is no work pool '{pool}'. "
                f"Create it with: prefect work-pool create --type process {pool}"
            ) from None
    for deployment in deployments(recipes, pool):
        deployment.apply()


async def _supervise(runner: Runner, servers: Sequence[ChildServer], links: str) -> None:
    stop = asyncio.Event()
    running = asyncio.create_task(runner.start())
    while not (runner.started or running.done()):
        await asyncio.sleep(0.05)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    print(links, flush=True)
    try:
        while not (stop.is_set() or running.done()):
            for server in servers:
                server.check()
            await asyncio.to_thread(close_dead_runs)
            await asyncio.to_thread(record_noted_runs)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _SECONDS_BETWEEN_CHECKS)
    finally:
        if runner.started:
            await runner.astop()
        await running


def _links(recipes: Mapping[Path, Recipe]) -> str:
    where = addresses()
    return (
        f"Prefect: {where.prefect}/deployments\n"
        f"MLflow:  {where.leaderboard(_first_experiment(recipes))}\n"
        "Ctrl-C stops everything."
    )


def _first_experiment(recipes: Mapping[Path, Recipe]) -> str | None:
    """The first recipe's experiment or, with no recipe, the newest that holds a training run."""
    client = open_store()
    for recipe in recipes.values():
        return experiment_named(client, recipe.name)
    trained = (each for each in client.search_experiments() if last_training(client, each.name))
    return next((each.experiment_id for each in trained), None)
