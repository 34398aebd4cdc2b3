"""Keeps what decoding and embedding produce, so that neither is done twice."""

import hashlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

logger = logging.getLogger("foldwise")

_FILE = Path(".foldwise/cache/features.db")
_FORMAT = 1  # raise it whenever a decoder's output changes
_KEYS_PER_QUERY = 900
_MEMORY_BYTES = 256 * 2**20
_ENTRY_OVERHEAD = 200
_DISK_BYTES = 2 * 2**30
_DROPPED_AT_ONCE = 100
# An entry's rowid is the time of its last use, brought up to date at most once a day.
_DAY_NS = 86_400 * 10**9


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
        rows = _read(list(wanted - found.keys()))
        stored = {key: value for key, value, _ in rows}
        _recent.add(stored)
        if self.durable:
            yesterday = time.time_ns() - _DAY_NS
            _write({key: value for key, value, used in rows if used < yesterday})
        return found | stored

    def put(self, entries: dict[bytes, bytes]) -> None:
        _recent.add(entries)
        if self.durable:
            _write(entries)

    def trim(self) -> None:
        """Drop the entries unused for longest until the file fits, but none used in the last day.

        Call it after a job has read its entries: they may be the oldest until then.
        """
        if self.durable and _FILE.exists() and _FILE.stat().st_size > _DISK_BYTES:
            _change(_drop_oldest)


def _connect() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(_FILE, timeout=60))


def _read(keys: list[bytes]) -> list[tuple[bytes, bytes, int]]:
    """The key, value and last use of those that are stored."""
    if not keys or not _FILE.exists():
        return []
    chunks = (keys[at : at + _KEYS_PER_QUERY] for at in range(0, len(keys), _KEYS_PER_QUERY))
    query = "select key, value, rowid from entries where key in ({})"
    try:
        with _connect() as db:
            found = (db.execute(query.format(",".join("?" * len(c))), c) for c in chunks)
            return list(chain.from_iterable(found))
    except sqlite3.Error:
        return []  # being created, or damaged, which the next write reports


def _write(entries: dict[bytes, bytes]) -> None:
    def insert(db: sqlite3.Connection) -> None:
        rows = zip(count(time.time_ns()), entries, entries.values())
        db.executemany("insert or replace into entries (rowid, key, value) values (?, ?, ?)", rows)

    if entries:
        _change(insert)


def _drop_oldest(db: sqlite3.Connection) -> None:
    size = (
        "select (page_count - freelist_count) * page_size "
        "from pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    delete = (
        "delete from entries where rowid in "
        "(select rowid from entries where rowid < ? order by rowid limit ?)"
    )
    while db.execute(size).fetchone()[0] > _DISK_BYTES:
        if not db.execute(delete, (time.time_ns() - 2 * _DAY_NS, _DROPPED_AT_ONCE)).rowcount:
            return


def _change(work: Callable[[sqlite3.Connection], None]) -> None:
    try:
        _FILE.parent.mkdir(parents=True, exist_ok=True)
        with _connect() as db, db:
            if not _FILE.stat().st_size:
                db.execute("pragma auto_vacuum = full")  # so that dropping entries shrinks the file
            db.execute("create table if not exists entries (key blob primary key, value blob)")
            work(db)
    except (OSError, sqlite3.Error) as error:
        logger.warning("The cache %s cannot be written (%s). It is safe to delete.", _FILE, error)
