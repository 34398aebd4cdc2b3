"""Prefect's server on this folder's database.

It and `private.py` use private parts of Prefect, and are the reason its version is capped.
"""

import asyncio
from importlib.metadata import version

from prefect.server.api.server import create_app as create_prefect_app
from prefect.server.database import provide_database_interface
from prefect.server.utilities.messaging.memory import Topic
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldwise.services.retrying import retrying
from foldwise.tracking.workspace import creating, state_folder

NEEDS_PASSWORD_GUARD = False  # Prefect has its own login page


def create_app() -> ASGIApp:
    _migrate()
    # Without arguments, so that Prefect's own services find it cached and build no second one.
    app = retrying(create_prefect_app())

    async def app_that_loses_no_event(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_when_idle() -> Message:
            message = await receive()
            if message["type"] == "lifespan.shutdown":
                await _events_handled()
            return message

        await app(scope, receive_when_idle, send)

    return app_that_loses_no_event


def _migrate() -> None:
    """Loading the migrations takes long, so they run only when Prefect's version has changed."""
    home = state_folder("prefect")
    stamp, current = home / "version", version("prefect")
    with creating(home / "prefect.db") as fresh:
        if fresh or not stamp.exists() or stamp.read_text() != current:
            asyncio.run(provide_database_interface().create_db())
            stamp.write_text(current)


async def _events_handled() -> None:
    """Task runs reach the database through queues in memory, which Prefect drops on shutdown."""
    while any(not each._queue.empty() for each in Topic.by_name("events")._subscriptions):
        await asyncio.sleep(0.01)
