"""Pointing Prefect's client at a server for the length of a block."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from mlflow.exceptions import MlflowException
from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from prefect.utilities.asyncutils import run_coro_as_sync

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources import redact
from foldwise.tracking.addresses import without_credentials


@contextmanager
def connected(url: str, auth: str | None) -> Iterator[None]:
    """On leaving, every log line and task state has been sent."""
    updates: dict[Any, str] = {PREFECT_API_URL: url} | (
        {PREFECT_API_AUTH_STRING: auth} if auth else {}
    )
    with temporary_settings(updates), _readable_failures(url):
        with get_client(sync_client=True) as client:
            client.api_version()
        try:
            yield
        finally:
            run_coro_as_sync(_drain())


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Keep state changes and tracebacks off the terminal. The flow run's log still gets them."""
    loggers = [logging.getLogger(name) for name in ("prefect", "prefect._internal", "mlflow")]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        for logger, state in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = state


@contextmanager
def _readable_failures(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        reason = redact(str(error)).partition("\n")[0]
        raise FoldwiseError(
            f"The Prefect server at {without_credentials(url)} failed to answer: {reason}"
        ) from error
    except MlflowException as error:
        reason = redact(error.message).partition("\n")[0]
        raise FoldwiseError(f"The MLflow store failed: {reason}") from error


async def _drain() -> None:
    for worker in (APILogWorker, EventsWorker):
        if inspect.isawaitable(draining := worker.drain_all()):
            await draining
