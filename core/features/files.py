"""Turns files into vectors, once for each distinct content."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from foldwise.features.cache import Cache, key_of
from foldwise.features.parallel import map_batches
from foldwise.schemas.errors import FoldwiseError

# Some file systems round times to two seconds: a newer file could change and keep its stamp.
_SETTLED_NS = 2 * 10**9
_LARGE_BYTES = 16 * 2**20


class Unreadable(Exception):
    """A file that is missing or cannot be decoded."""


class TooLarge(Unreadable):
    """A file past a stated limit."""


class Decoder(Protocol):
    """Settings that turn a file into a vector. Its `repr` is part of the cache key."""

    @property
    def pixel_count(self) -> int:
        """How many of the leading features are pixels, which share one scale."""

    def names(self) -> list[str]: ...

    def open(self, path: str) -> AbstractContextManager[Any]:
        """Read the header only, and refuse what is past a limit."""

    def decode(self, path: str) -> np.ndarray: ...


@dataclass
class Decoded:
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    failures: dict[str, Unreadable] = field(default_factory=dict)
    fresh: int = 0  # distinct contents that the cache did not hold


@dataclass(frozen=True)
class FileReader:
    decoder: Decoder
    cache: Cache = field(default_factory=Cache)
    workers: int | None = None
    refuse_large: bool = False  # stop at the first file past a limit

    def read(self, paths: Iterable[str]) -> Decoded:
        decoded = Decoded()
        digests = self._digests(dict.fromkeys(paths), decoded.failures)
        settings = key_of(self.decoder)
        keys = {path: settings + digest for path, digest in digests.items()}
        known = self.cache.get(keys.values())
        unknown = {key: path for path, key in keys.items() if key not in known}
        decoded.fresh = len(unknown)
        known |= self._compute(self._vector, list(unknown.values()), keys, decoded.failures)
        for path, key in keys.items():
            if key in known:
                decoded.vectors[path] = np.frombuffer(known[key], np.float32)
            else:
                decoded.failures[path] = decoded.failures[unknown[key]]
        return decoded

    def _digests(self, paths: Iterable[str], failures: dict[str, Unreadable]) -> dict[str, bytes]:
        stamps = {}
        for path in paths:
            try:
                stamps[path] = _stamp(path)
            except Unreadable as failure:
                failures[path] = failure
        known = self.cache.get(stamps.values())
        unknown = [path for path, stamp in stamps.items() if stamp not in known]
        known |= self._compute(self._digest, unknown, stamps, failures)
        return {path: known[stamp] for path, stamp in stamps.items() if stamp in known}

    def _compute(
        self,
        work: Callable[[str], bytes],
        paths: list[str],
        keys: dict[str, bytes],
        failures: dict[str, Unreadable],
    ) -> dict[bytes, bytes]:
        def attempt(batch: Sequence[str]) -> dict[str, bytes | Unreadable]:
            return {path: self._attempt(work, path) for path in batch}

        computed = {}
        for results in map_batches(attempt, paths, doing="Reading files", workers=self.workers):
            entries = {keys[path]: r for path, r in results.items() if isinstance(r, bytes)}
            failures.update({path: r for path, r in results.items() if isinstance(r, Unreadable)})
            self.cache.put(entries)
            computed.update(entries)
        return computed

    def _attempt(self, work: Callable[[str], bytes], path: str) -> bytes | Unreadable:
        try:
            return work(path)
        except Unreadable as failure:
            if self.refuse_large and isinstance(failure, TooLarge):
                raise FoldwiseError(f"{path} {failure}.") from None
            return failure.with_traceback(None)

    def _digest(self, path: str) -> bytes:
        if os.path.getsize(path) > _LARGE_BYTES:  # noqa: PTH202
            with self.decoder.open(path):  # a refusal need not wait for the whole file
                pass
        return _hash(path)

    def _vector(self, path: str) -> bytes:
        vector = self.decoder.decode(path)
        if not np.isfinite(vector).all():
            raise Unreadable("holds values that are not numbers")
        return vector.astype(np.float32).tobytes()


def file_digest(path: str, cache: Cache) -> bytes:
    """The hash of a file's content, read again only when the file has changed."""
    stamp = _stamp(path)
    if not (known := cache.get([stamp])):
        known = {stamp: _hash(path)}
        cache.put(known)
    return known[stamp]


def _stamp(path: str) -> bytes:
    """A key that changes whenever the file does."""
    try:
        info = os.stat(path)  # noqa: PTH116 - a Path for each file doubles a cached run
    except (OSError, ValueError):
        raise Unreadable("is missing") from None
    if not stat.S_ISREG(info.st_mode):
        raise Unreadable("is not a file")
    now = time.time_ns()
    unsettled = now if now - info.st_ctime_ns < _SETTLED_NS else 0
    numbers = (info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns, unsettled)
    return b"%b %d %d %d %d %d" % (os.fsencode(path), *numbers)


def _hash(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None
