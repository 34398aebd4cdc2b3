"""What reaches the terminal while a command runs."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LIBRARY_LOGGERS = ("prefect", "prefect._internal", "EventsWorker", "APILogWorker", "mlflow")


@contextmanager
def progress_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("foldwise"), logging.StreamHandler(sys.stderr)
    level, propagated = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagated


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Keep state changes and tracebacks off the terminal. The flow run's log still gets them."""
    loggers = [logging.getLogger(name) for name in _LIBRARY_LOGGERS]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        for logger, state in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = state
