"""Finished work on disk, so that a search that is run again goes on where it stopped."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import joblib

from foldwise.search.engine import Group, Task
from foldwise.search.versions import versions


class Checkpoint:
    """A file for each group and fold, named by a hash of everything that decides its result."""

    def __init__(self, folder: Path, context: Any, groups: list[Group], kept: frozenset[int]):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._names = {
            group.positions[0]: joblib.hash(
                (
                    context,
                    versions(),
                    group.steps,
                    group.estimators,
                    [i in kept for i in group.positions],
                )
            )
            for group in groups
        }
        self._restored: list[tuple[int, dict[int, Any]]] = []

    def unfinished(self, tasks: Iterable[Task]) -> Iterator[Task]:
        """The tasks less their finished groups, whose results wait in `take_restored`."""
        for fold, groups in tasks:
            if left := [group for group in groups if not self._restore(fold, group)]:
                yield Task(fold, left)

    def take_restored(self) -> list[tuple[int, dict[int, Any]]]:
        restored, self._restored = self._restored, []
        return restored

    def save(self, fold: int, results: dict[int, Any]) -> None:
        with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as file:
            pickle.dump(list(results.values()), file, pickle.HIGHEST_PROTOCOL)
        Path(file.name).replace(self._file(fold, next(iter(results))))

    def _restore(self, fold: int, group: Group) -> bool:
        try:
            with self._file(fold, group.positions[0]).open("rb") as file:
                results = pickle.load(file)
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):  # absent, or cut short
            return False
        self._restored.append((fold, dict(zip(group.positions, results, strict=True))))
        return True

    def _file(self, fold: int, first_position: int) -> Path:
        return self._folder / f"{self._names[first_position]}-{fold}.pickle"
