"""Collects warnings by thread, which `warnings.catch_warnings` alone cannot."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from foldwise.schemas.errors import FoldwiseError

_lock = threading.Lock()
_sinks: dict[int, list[str]] = {}
_installed = ExitStack()


def summary(problem: BaseException) -> str:
    """An error or warning on one line."""
    first_line = str(problem).strip().partition("\n")[0]
    if isinstance(problem, FoldwiseError):
        return first_line
    return f"{type(problem).__name__}: {first_line}"


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """The warnings that this thread raises meanwhile, in place of showing them."""
    thread = threading.get_ident()
    with _lock:
        if not _sinks:
            _installed.enter_context(warnings.catch_warnings(action="always"))
            warnings.showwarning = partial(_route, warnings.showwarning)
        outer = _sinks.get(thread)
        sink = _sinks[thread] = []
    try:
        yield sink
    finally:
        with _lock:
            if outer is None:
                del _sinks[thread]
            else:
                _sinks[thread] = outer
            if not _sinks:
                _installed.close()


def _route(show: Any, message: Warning, *details: Any) -> None:
    sink = _sinks.get(threading.get_ident())
    if sink is None:
        show(message, *details)
    else:
        sink.append(summary(message))
