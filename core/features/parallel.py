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


def map_batches(
    work: Callable[[Sequence[T]], dict[T, R]],
    items: Sequence[T],
    *,
    doing: str,
    workers: int | None = None,
    batch: int = 32,
) -> Iterator[dict[T, R]]:
    """The results of `work`, merged and handed over every few seconds so that they can be saved.

    Threads are enough: the libraries that do the work release the interpreter's lock.
    """
    if len(items) <= 1:
        yield work(items) if items else {}
        return
    workers = workers or cpu_count()
    batch = max(1, min(batch, len(items) // (4 * workers)))
    batches = [items[at : at + batch] for at in range(0, len(items), batch)]
    pool = ThreadPoolExecutor(workers)
    try:
        results: dict[T, R] = {}
        reported = time.monotonic()
        for done, result in enumerate(pool.map(work, batches), start=1):
            results |= result
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                logger.info("%s: %d of %d", doing, min(done * batch, len(items)), len(items))
                yield results
                results, reported = {}, time.monotonic()
        yield results
    finally:
        pool.shutdown(cancel_futures=True)
