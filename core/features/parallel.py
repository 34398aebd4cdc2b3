"""Runs decoding and embedding on every core, with progress."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

logger = logging.getLogger("foldwise")

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_BETWEEN_REPORTS = 2.0
_LARGEST_BATCH = 16
# On quicker items, threads only queue for the interpreter's lock.
_WORTH_A_THREAD_SECONDS = 0.0004
_SLOW_ITEMS, _SLOW_SECONDS = 3, 0.02


def map_batches(
    work: Callable[[Sequence[T]], dict[T, R]],
    items: Sequence[T],
    *,
    doing: str,
    workers: int | None = None,
) -> Iterator[dict[T, R]]:
    """The results of `work`, merged and handed over every few seconds so that they can be saved."""
    results: dict[T, R] = {}
    done, reported = 0, time.monotonic()
    for result in _results(work, items, workers):
        results |= result
        done += len(result)
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            logger.info("%s: %d of %d", doing, done, len(items))
            yield results
            results, reported = {}, time.monotonic()
    yield results


def _results(
    work: Callable[[Sequence[T]], R], items: Sequence[T], workers: int | None
) -> Iterator[R]:
    """One by one until items prove slow, then in threads: the libraries release the lock."""
    done = 0
    slow: list[float] = []
    while done < len(items) and len(slow) < _SLOW_ITEMS and sum(slow) < _SLOW_SECONDS:
        start = time.perf_counter()
        result = work(items[done : done + 1])
        took = time.perf_counter() - start
        done, slow = done + 1, [*slow, took] if took > _WORTH_A_THREAD_SECONDS else []
        yield result
    if done == len(items):
        return
    workers = workers or cpu_count()
    size = max(1, min(_LARGEST_BATCH, len(items) // (16 * workers)))
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(work, [items[at : at + size] for at in range(done, len(items), size)])
    finally:
        pool.shutdown(cancel_futures=True)
