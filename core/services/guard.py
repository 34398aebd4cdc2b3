"""Keeps other web origins, and people without the password, away from a server."""

import base64
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from foldwise.services.network import LOOPBACK, credentials


def guarded(app: ASGIApp, host: str, *, password: bool = True) -> ASGIApp:
    """`password` is false for an app that checks the password itself."""
    expected = credentials() if password else None

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan" and (refusal := _refusal(scope, host, expected)):
            answer = refusal if scope["type"] == "http" else WebSocketClose(code=1008)
        await answer(scope, receive, send)

    return guard


def _refusal(scope: Scope, host: str, expected: str | None) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    asked, origin = headers.get("host", ""), headers.get("origin")
    # A page whose own name has been pointed at 127.0.0.1 passes the origin check, but not this.
    foreign_name = host in LOOPBACK and asked.partition(":")[0] not in LOOPBACK
    if foreign_name or (origin is not None and urlsplit(origin).netloc != asked):
        return PlainTextResponse("Requests from other sites are refused.", 403)
    if expected is not None:
        wanted = b"Basic " + base64.b64encode(expected.encode())
        if not secrets.compare_digest(headers.get("authorization", "").encode(), wanted):
            challenge = {"WWW-Authenticate": 'Basic realm="foldwise"'}
            return PlainTextResponse("A password is needed.", 401, challenge)
    return None
