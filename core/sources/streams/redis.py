"""Redis and Valkey Streams, through a consumer group."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.sources.streams.broker import BATCH, TIMEOUT_SECONDS, Message

# Always the same, so that a run inherits what a killed one left unacknowledged.
_CONSUMER = "foldwise"


@contextmanager
def connect(url: str, stream: str, group: str, client: dict[str, str]) -> Iterator["RedisStream"]:
    redis = import_extra("redis", "streams")
    if client:
        raise FoldwiseError("`client` is for Kafka. Put Redis settings in the url's query.")
    try:
        with redis.Redis.from_pool(_pool(redis, url)) as server:
            yield RedisStream(server, stream, group)
    except (redis.RedisError, ValueError) as error:  # ValueError: a setting in the url
        raise FoldwiseError(
            f"The Redis stream '{stream}' cannot be read: {str(error).rstrip('.')}. "
            "Check the url and that the server is running."
        ) from None


def _pool(redis: Any, url: str) -> Any:
    settings = {
        "socket_timeout": TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        **redis.connection.parse_url(re.sub("^valkey", "redis", url)),
        # These shape the replies, so they overrule a url that was written for another program.
        "protocol": 2,
        "decode_responses": False,
        # A silent retry of a read whose reply was lost would skip its messages for this run.
        "retry": redis.retry.Retry(redis.backoff.NoBackoff(), 0),
    }
    pool = redis.ConnectionPool(**settings)
    try:
        pool.connection_class(**pool.connection_kwargs)
    except TypeError as error:
        raise ValueError(f"its url has an unknown setting: {error}") from None
    return pool


class RedisStream:
    def __init__(self, server: Any, stream: str, group: str) -> None:
        self._server, self._stream, self._group = server, stream, group

    def batches(self) -> Iterator[list[Message]]:
        if self._server.type(self._stream) != b"stream":
            return
        self._join_group()
        end = _order(self._server.xinfo_stream(self._stream)["last-generated-id"].decode())
        while unacknowledged := self._read("0"):
            yield unacknowledged
        while new := self._read(">"):
            yield new
            if _order(new[-1].id) >= end:
                return

    def acknowledge(self, batch: list[Message]) -> None:
        self._server.xack(self._stream, self._group, *(message.id for message in batch))

    def _join_group(self) -> None:
        names = [group["name"].decode() for group in self._server.xinfo_groups(self._stream)]
        if self._group not in names:
            self._server.xgroup_create(self._stream, self._group, id="0")

    def _read(self, start: str) -> list[Message]:
        reply = self._server.xreadgroup(self._group, _CONSUMER, {self._stream: start}, BATCH)
        entries = reply[0][1] if reply else []
        return [
            Message(entry.decode(), tuple(chain.from_iterable((fields or {}).items())))
            for entry, fields in entries
        ]


def _order(entry: str) -> list[int]:
    return [int(part) for part in entry.split("-")]
