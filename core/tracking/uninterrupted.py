"""An MLflow client whose calls Ctrl-C and SIGTERM cannot cut short.

An exception raised in the middle of a transaction leaves SQLite locked for as long as its traceback
lives: against the record of the run's end and, in a notebook, against every other process.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import ismethod
from typing import Any

from mlflow import MlflowClient


class UninterruptedClient(MlflowClient):
    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        return _signals_held()(found) if ismethod(found) and not name.startswith("_") else found


@contextmanager
def _signals_held() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
