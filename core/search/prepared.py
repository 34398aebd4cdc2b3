"""Folds taken through prefixes of steps, each prefix fitted once."""

import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.rows import Rows
from foldwise.search.fingerprint import fingerprint

Prefix = tuple[int, ...]  # a number for each distinct step
Folds = Sequence[tuple[np.ndarray, np.ndarray]]


def private_copy(X: Any, user: Any = None) -> Any:
    """Shared data for `user`, copied if it might write to it."""
    if _only_reads(user):
        return X
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.copy(deep=False)  # pandas copies on write
    return X.copy() if sparse.issparse(X) else copy(X)


def _only_reads(user: Any) -> bool:
    """True of our classes, and of stock ones that keep `copy` on and wrap no other code."""
    package = type(user).__module__.partition(".")[0]
    if package not in ("sklearn", "lightgbm"):
        return package == "foldwise"
    return not any(
        (name.startswith("copy") and value is False)
        or (callable(value) and not isinstance(value, type))
        or isinstance(value, list | tuple)
        or hasattr(value, "fit")
        for name, value in vars(user).items()
        if not name.endswith("_")
    )


def bytes_in(X: Any) -> int:
    if isinstance(X, pd.DataFrame):
        return 8 * X.size
    return 12 * X.nnz if sparse.issparse(X) else getattr(X, "nbytes", 0)


@dataclass(eq=False)
class Prepared:
    """One fold after some steps."""

    steps: tuple[Any, ...]
    train: Rows
    views: list[Any]  # the tables to predict on, or the error that transforming one raised
    seconds: float = 0.0
    fork: "Prepared | None" = None  # keeps alive the nearest prefix that others build on

    def view(self, position: int) -> Any:
        if isinstance(view := self.views[position], Exception):
            raise view
        return view

    @property
    def size(self) -> int:
        own = sum(map(bytes_in, [self.train.X, *self.views]))
        return own + (self.fork.size if self.fork else 0)


class PreparedFolds:
    """Hands out prepared folds, to any number of threads.

    It keeps each thread's fold, the `lanes` used last, and older ones up to `budget` bytes.
    Subclasses say how a fold is cut and how a step is fitted.
    """

    budget = 0

    def __init__(self) -> None:
        self.lanes = 1
        self._numbers: dict[Hashable, int] = {}
        self._guard = threading.Lock()
        self._in_use = threading.local()
        self._locks: dict[int, threading.Lock] = {}
        self._alive: WeakValueDictionary[tuple[int, Prefix], Prepared] = WeakValueDictionary()
        self._kept: OrderedDict[tuple[int, Prefix], tuple[Prepared, int]] = OrderedDict()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        PreparedFolds.__init__(self)
        vars(self).update(state)

    def cut(self, fold: int) -> tuple[Rows, list[Any]]:
        """The fold's training rows and the tables to predict on."""
        raise NotImplementedError

    def fit_step(self, step: Any, rows: Rows) -> tuple[Any, Rows]:
        """A fitted copy of the step, and the training rows after it."""
        raise NotImplementedError

    def number(self, step: Any) -> int:
        return self._numbers.setdefault(fingerprint(step), len(self._numbers))

    def get(
        self, fold: int, steps: Sequence[Any], prefix: Prefix, forks: Collection[int]
    ) -> Prepared:
        """The fold after `steps`. `forks` are the depths at which other prefixes part from it."""
        with self._guard:
            lock = self._locks.setdefault(fold, threading.Lock())
        with lock:
            node = self._nearest(fold, prefix)
            if node is None or len(node.steps) < len(steps):
                self.trim(self.lanes - 1)
                node = node or Prepared((), *self.cut(fold))
            for depth in range(len(node.steps), len(steps)):
                node = self._extend(node, steps[depth], is_fork=depth in forks)
                self._alive[fold, prefix[: depth + 1]] = node
            self._keep((fold, prefix), node)
            self._in_use.node = node
            return node

    def trim(self, spared: int = 0) -> None:
        self._in_use.node = None
        with self._guard:
            held = sum(size for _, size in self._kept.values())
            while len(self._kept) > spared and held >= self.budget:
                held -= self._kept.popitem(last=False)[1][1]

    def _nearest(self, fold: int, prefix: Prefix) -> Prepared | None:
        found = (self._alive.get((fold, prefix[:depth])) for depth in range(len(prefix), -1, -1))
        return next((node for node in found if node is not None), None)

    def _keep(self, key: tuple[int, Prefix], node: Prepared) -> None:
        # The floor bounds how many tiny folds are kept, whose steps outweigh their rows.
        size = max(node.size, 2**20)
        with self._guard:
            self._alive[key] = node
            self._kept[key] = node, size
            self._kept.move_to_end(key)

    def _extend(self, node: Prepared, step: Any, is_fork: bool) -> Prepared:
        start = time.perf_counter()
        fitted, rows = self.fit_step(step, node.train)
        seconds = node.seconds + time.perf_counter() - start
        views = [_transformed(fitted, view) for view in node.views]
        return Prepared((*node.steps, fitted), rows, views, seconds, node if is_fork else node.fork)


def _transformed(step: Any, view: Any) -> Any:
    if isinstance(view, Exception):
        return view
    try:
        return step.transform(private_copy(view, step))
    except Exception as error:  # raised by `view`: a failure to score, not to fit
        return error
