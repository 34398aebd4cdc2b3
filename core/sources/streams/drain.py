"""Moves what is new in a stream to its spool."""

import hashlib
import logging
import re
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pandas as pd
from filelock import FileLock

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.sources.streams import kafka, redis
from foldwise.sources.streams.broker import Broker
from foldwise.sources.streams.records import to_table
from foldwise.sources.streams.spool import Spool

logger = logging.getLogger("foldwise")

_SPOOLS = Path(".foldwise/spool")
_HOST = r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?"
_KAFKA_URL = rf"kafka://{_HOST}(?:,{_HOST})*/?"
_REDIS_URL = rf"\w+://(?:[^/?#\[\]]*@)?{_HOST}(?:/\d*)?(?:\?.*)?"
_CONNECT = dict.fromkeys(["redis", "rediss", "valkey", "valkeys"], redis.connect) | {
    "kafka": kafka.connect
}


def read_stream(
    url: str, stream: str, group: str | None = None, client: dict[str, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every record drained so far, and the malformed messages (message, value, reason)."""
    scheme = _scheme(url, stream)
    folder = _folder(url, stream)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if scheme != "kafka":
            folder = _for_database(folder, url)
        with FileLock(folder / "lock"):
            spool = Spool(folder)
            own_group = spool.name
            with _CONNECT[scheme](url, stream, group or own_group, client or {}) as broker:
                new = _drain(broker, spool)
            spool.compact()
            frame, malformed = to_table(spool.messages())
    except OSError as error:
        raise FoldwiseError(
            f"The spool {folder} cannot be written: {error.strerror}. No message is lost."
        ) from error
    if not (count := len(frame) + len(malformed)):
        raise FoldwiseError(f"The stream '{stream}' is empty or does not exist. Check its name.")
    logger.info("Stream %s: %d new messages, %d in all", stream, new, count)
    return frame, malformed


def _drain(broker: Broker, spool: Spool) -> int:
    """A kill between storing and acknowledging brings the batch again, and the spool knows it."""
    new = 0
    for batch in broker.batches():
        new += spool.append(batch)
        broker.acknowledge(batch)
    return new


def _scheme(url: str, stream: str) -> str:
    """Errors quote no part of the url, which may hold a password."""
    scheme = url.partition("://")[0] if "://" in url else ""
    if scheme not in _CONNECT:
        hint = suggest(scheme, _CONNECT)
        raise FoldwiseError(f"The url of stream '{stream}' has no known scheme. {hint}")
    if not re.fullmatch(_KAFKA_URL if scheme == "kafka" else _REDIS_URL, url):
        raise FoldwiseError(
            f"The url of stream '{stream}' is malformed. Write redis://user:password@host:port/0, "
            "with signs in the password percent-encoded, or kafka://host:port."
        )
    return scheme


def _folder(url: str, stream: str) -> Path:
    """Named without the credentials, which are secret and may change."""
    host, _, database = url.partition("://")[2].partition("?")[0].rpartition("@")[2].partition("/")
    server = (host, database or "0", stream)
    readable = re.sub(r"[^\w-]+", "-", stream)[:40]
    return _SPOOLS / f"{readable}-{hashlib.sha256(repr(server).encode()).hexdigest()[:12]}"


def _for_database(folder: Path, url: str) -> Path:
    """`?db=` overrules the path that names the folder: it belongs to the first database read."""
    parts = urlsplit(url)
    database = parse_qs(parts.query).get("db", [parts.path.strip("/") or "0"])[0]
    owner = folder / "database"
    with FileLock(folder / "lock"):
        if not owner.exists() or not owner.read_text():
            owner.write_text(database)
        if owner.read_text() != database:
            folder = folder.with_name(f"{folder.name}-{quote(database, safe='')}")
    folder.mkdir(exist_ok=True)
    return folder
