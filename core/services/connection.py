"""Pointing Prefect's client at a server for the length of a block."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from prefect import get_client
from prefect.context import SettingsContext, get_settings_context
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.utilities.asyncutils import run_coro_as_sync
from pydantic import SecretStr

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources import redact
from foldwise.tracking.addresses import without_credentials
from foldwise.tracking.store import store_failures


@contextmanager
def connected(url: str, auth: str | None) -> Iterator[None]:
    """On leaving, every log line and task state has been sent."""
    with _settings_for(url, auth), _readable_failures(url), store_failures():
        with get_client(sync_client=True) as client:
            client.api_version()
        try:
            yield
        finally:
            run_coro_as_sync(_drain())


def _settings_for(url: str, auth: str | None) -> SettingsContext:
    """Prefect's `temporary_settings` would read every setting anew, in a tenth of a second."""
    now = get_settings_context()
    changes: dict[str, Any] = {"url": url} | ({"auth_string": SecretStr(auth)} if auth else {})
    api = now.settings.api.model_copy(update=changes)
    return SettingsContext(
        profile=now.profile, settings=now.settings.model_copy(update={"api": api})
    )


@contextmanager
def _readable_failures(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        reason = redact(str(error)).partition("\n")[0]
        raise FoldwiseError(
            f"The Prefect server at {without_credentials(url)} failed to answer: {reason}"
        ) from error


async def _drain() -> None:
    for worker in (APILogWorker, EventsWorker):
        if inspect.isawaitable(draining := worker.drain_all()):
            await draining
