"""Keeps what decoding and embedding produce, so that neither is done twice."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

logger = logging.getLogger("foldwise")

_FILE = Path(".foldwise/cache/features.db")
_FORMAT = 1  # raise it whenever a decoder's output changes
_KEYS_PER_QUERY = 900
_MEMORY_BYTES = 256 * 2**20
_ENTRY_OVERHEAD = 200


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(repr((_FORMAT, parts)).encode()).digest()


class _Recent:
    """This process's latest entries, forgotten together once they outgrow their memory."""

    def __init__(self) -> None:
        self.entries: dict[bytes, bytes] = {}
        self._size = 0

    def add(self, entries: dict[bytes, bytes]) -> None:
        size = sum(len(value) + _ENTRY_OVERHEAD for value in entries.values())
        if self._size + size > _MEMORY_BYTES:
            self.entries, self._size = {}, 0
        if size <= _MEMORY_BYTES:
            self.entries.update(entries)
            self._size += size


_recent = _Recent()


@dataclass(frozen=True)
class Cache:
    """Bytes by key. Unless `durable`, new entries stay in memory: a server fills no disk."""

    durable: bool = False

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        # What is only in memory is unknown to a durable cache, or it would never be written.
        recent = {} if self.durable else _recent.entries
        wanted = set(keys)
        found = {key: recent[key] for key in wanted if key in recent}
        stored = _read(list(wanted - found.keys()))
        _recent.add(stored)
        return found | stored

    def put(self, entries: dict[bytes, bytes]) -> None:
        _recent.add(entries)
        if self.durable and entries:
            _write(entries)


def _connect() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(_FILE, timeout=60))


def _read(keys: list[bytes]) -> dict[bytes, bytes]:
    if not keys or not _FILE.exists():
        return {}
    chunks = (keys[at : at + _KEYS_PER_QUERY] for at in range(0, len(keys), _KEYS_PER_QUERY))
    query = "select key, value from entries where key in ({})"
    try:
        with _connect() as db:
            found = (db.execute(query.format(",".join("?" * len(c))), c) for c in chunks)
            return dict(chain.from_iterable(found))
    except sqlite3.Error:
        return {}  # being created, or damaged, which the next write reports


def _write(entries: dict[bytes, bytes]) -> None:
    try:
        _FILE.parent.mkdir(parents=True, exist_ok=True)
        with _connect() as db, db:
            db.execute("create table if not exists entries (key blob primary key, value blob)")
            db.executemany("insert or replace into entries values (?, ?)", entries.items())
    except (OSError, sqlite3.Error) as error:
        logger.warning("The cache %s cannot be written (%s). It is safe to delete.", _FILE, error)
