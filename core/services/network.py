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


def bypass_proxy() -> None:
    """Prefect's client would send requests for this machine to the proxy that HTTP_PROXY names."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    proxied = any(name.lower().endswith("_proxy") for name in os.environ)
    if proxied and not {"*", "127.0.0.1"} & set(exempt.split(",")):
        os.environ["no_proxy"] = f"{exempt},127.0.0.1".lstrip(",")


def url_of(host: str, port: int) -> str:
    """How this machine reaches a server that listens on `host`."""
    return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
