"""Trying again after a passing network fault."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PAUSES = (0.5, 1.0, 2.0)

log = logging.getLogger("foldwise")


class PassingFault(Exception):
    """A failure that may be gone in a moment. Its message holds no secret."""


def with_retries(attempt: Callable[[], T]) -> T:
    for pause in PAUSES:
        try:
            return attempt()
        except PassingFault as fault:
            log.info("Trying again in %g s: %s", pause, fault)
            time.sleep(pause)
    return attempt()
