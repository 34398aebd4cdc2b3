"""Finished work on disk, so that a search that is run again goes on where it stopped."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from foldwise.search.engine import Group, Task
from foldwise.search.versions import versions

# What pickle raises for a user's lambda or local class. Such work is simply done again.
_UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError)


class Checkpoint:
    """A file for each group and fold, named by a hash of everything that decides its result."""

    def __init__(self, folder: Path, context: Any, groups: list[Group], kept: frozenset[int]):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._names: dict[int, str] = {}
        self._restored: list[tuple[int, dict[int, Any]]] = []
        for group in groups:
            settings = group.steps, group.estimators, [at in kept for at in group.positions]
            with suppress(*_UNPICKLABLE):
                self._names[group.positions[0]] = joblib.hash((context, versions(), settings))

    def unfinished(self, tasks: Iterable[Task]) -> Iterator[Task]:
        """The tasks less their finished groups, whose results wait in `take_restored`."""
        for fold, groups in tasks:
            if left := [group for group in groups if not self._restore(fold, group)]:
                yield Task(fold, left)

    def take_restored(self) -> list[tuple[int, dict[int, Any]]]:
        restored, self._restored = self._restored, []
        return restored

    def save(self, fold: int, results: dict[int, Any]) -> None:
        if (target := self._file(fold, next(iter(results)))) is None:
            return
        with suppress(*_UNPICKLABLE):
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                pickle.dump(list(results.values()), file, pickle.HIGHEST_PROTOCOL)
            Path(file.name).replace(target)

    def _restore(self, fold: int, group: Group) -> bool:
        source = self._file(fold, group.positions[0])
        if source is None or not source.exists():
            return False
        try:
            with source.open("rb") as file:
                results = pickle.load(file)
        except (EOFError, pickle.UnpicklingError):  # cut short by a loss of power
            return False
        self._restored.append((fold, dict(zip(group.positions, results, strict=True))))
        return True

    def _file(self, fold: int, first_position: int) -> Path | None:
        name = self._names.get(first_position)
        return None if name is None else self._folder / f"{name}-{fold}.pickle"
