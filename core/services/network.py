"""The rules on where a server may listen."""

import os
import socket

from foldwise.schemas.errors import FoldwiseError

LOOPBACK = ("127.0.0.1", "localhost")


def credentials() -> str | None:
    """`user:password`, which every server asks for when it is set."""
    return os.environ.get("FOLDWISE_AUTH") or None


def check_address(host: str, port: int, option: str) -> None:
    """Refuse an open address without a password, and a port that is taken."""
    if (host not in LOOPBACK or credentials()) and not (credentials() or "").partition(":")[2]:
        raise FoldwiseError(
            f"Listening on {host} needs a password. Set FOLDWISE_AUTH=user:password."
        )
    try:
        socket.create_server((host, port)).close()
    except (OSError, OverflowError) as error:
        raise FoldwiseError(
            f"Cannot listen on {host}, port {port}: it is in use or not allowed. "
            f"Choose another with {option}."
        ) from error


def url_of(host: str, port: int) -> str:
    """How this machine reaches a server that listens on `host`."""
    return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
