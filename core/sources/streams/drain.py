"""Moves what is new in a stream to its spool."""

import hashlib
import logging
import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
from filelock import FileLock

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.sources.streams import kafka, redis
from foldwise.sources.streams.broker import Broker
from foldwise.sources.streams.records import to_table
from foldwise.sources.streams.spool import Spool

logger = logging.getLogger("foldwise")

_SPOOLS = Path(".foldwise/spool")
_CONNECT = dict.fromkeys(["redis", "rediss", "valkey", "valkeys"], redis.connect) | {
    "kafka": kafka.connect
}


def read_stream(
    url: str, stream: str, group: str | None = None, client: dict[str, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every record drained so far, and the malformed messages (message, value, reason)."""
    scheme = url.partition("://")[0] if "://" in url else ""
    if scheme not in _CONNECT:
        raise FoldwiseError(
            f"The url of stream '{stream}' has no known scheme. {suggest(scheme, _CONNECT)}"
        )
    folder = _folder(url, stream)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            spool = Spool(folder)
            own_group = spool.name
            with _CONNECT[scheme](url, stream, group or own_group, client or {}) as broker:
                new = _drain(broker, spool)
            spool.compact()
    except OSError as error:
        raise FoldwiseError(
            f"The spool {folder} cannot be written: {error.strerror}. No message is lost."
        ) from error
    if not (messages := spool.messages):
        raise FoldwiseError(f"The stream '{stream}' is empty or does not exist. Check its name.")
    logger.info("Stream %s: %d new messages, %d in all", stream, new, len(messages))
    return to_table(messages)


def _drain(broker: Broker, spool: Spool) -> int:
    """A kill between storing and acknowledging brings the batch again, and the spool knows it."""
    new = 0
    for batch in broker.batches():
        new += spool.append(batch)
        broker.acknowledge(batch)
    return new


def _folder(url: str, stream: str) -> Path:
    """Named without the credentials, which are secret and may change."""
    parts = urlsplit(url)
    server = (parts.netloc.rpartition("@")[2], parts.path.strip("/") or "0", stream)
    readable = re.sub(r"[^\w-]+", "-", stream)[:40]
    return _SPOOLS / f"{readable}-{hashlib.sha256(repr(server).encode()).hexdigest()[:12]}"
