"""Trying a request again when Prefect's server finds its SQLite database busy.

It answers 503 at once. Its Python client then waits for seconds, and its UI drops the request.
"""

import asyncio
from http import HTTPStatus

from sqlalchemy.exc import OperationalError
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)


def retrying(app: ASGIApp) -> ASGIApp:
    async def patient(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        body = await Request(scope, receive).body()
        for pause in _PAUSES:
            if await _answered(app, scope, _replaying(body, receive), send):
                return
            await asyncio.sleep(pause)
        await app(scope, _replaying(body, receive), send)

    return patient


async def _answered(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
    """False, with nothing sent, if the database was busy."""
    busy = False

    async def send_unless_busy(message: Message) -> None:
        nonlocal busy
        busy = busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
        if not busy:
            await send(message)

    try:
        await app(dict(scope), receive, send_unless_busy)  # a copy, because routing changes it
    except OperationalError:  # Starlette raises the error again after answering it
        if not busy:
            raise
    return not busy


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
