"""The fold-major engine: which candidates share work, and in what order the work is done."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from foldwise.search.executor import Executor
from foldwise.search.paths import path_for
from foldwise.search.prepared import Prefix, Prepared, PreparedFolds

_PIECES_PER_WORKER = 4


@dataclass(frozen=True)
class Candidate:
    """Unfitted steps and the estimator that follows them."""

    steps: tuple[Any, ...]
    estimator: Any


@dataclass
class Group:
    """Candidates with equal steps, whose estimators lie on one path."""

    steps: tuple[Any, ...]
    prefix: Prefix
    forks: frozenset[int]
    positions: list[int]
    estimators: list[Any]

    def singled(self, positions: Collection[int]) -> list["Group"]:
        """A group of one for each member that is among `positions`."""
        members = zip(self.positions, self.estimators, strict=True)
        return [
            replace(self, positions=[at], estimators=[e]) for at, e in members if at in positions
        ]

    def prepare(self, data: PreparedFolds, fold: int) -> Prepared:
        return data.get(fold, self.steps, self.prefix, self.forks)


class Task(NamedTuple):
    fold: int
    groups: list[Group]


# Fits a group on a fold, and gives one result for each of its candidates.
Evaluate = Callable[[Any, int, Group], list[Any]]


def group_candidates(candidates: dict[int, Candidate], data: PreparedFolds) -> list[Group]:
    """Groups in depth-first order of the prefix tree, so that a prefix is needed in one stretch."""
    distinct = {id(step): step for candidate in candidates.values() for step in candidate.steps}
    numbers = {key: data.number(step) for key, step in distinct.items()}
    members: dict[tuple[Prefix, Hashable], list[int]] = defaultdict(list)
    for position, candidate in candidates.items():
        prefix = tuple(numbers[id(step)] for step in candidate.steps)
        path = path_for(candidate.estimator)
        shared = path.key(candidate.estimator) if path else position
        members[prefix, shared].append(position)
    forks = _forks({prefix for prefix, _ in members})
    groups = [
        Group(
            candidates[at[0]].steps,
            prefix,
            forks[prefix],
            at,
            [candidates[i].estimator for i in at],
        )
        for (prefix, _), at in members.items()
    ]
    return sorted(groups, key=lambda group: group.prefix)


def _forks(prefixes: set[Prefix]) -> dict[Prefix, frozenset[int]]:
    """For each prefix, the depths at which another goes a different way."""
    following = defaultdict(set)
    for prefix in prefixes:
        for depth in range(len(prefix) + 1):
            following[prefix[:depth]].add(prefix[depth : depth + 1])
    return {
        prefix: frozenset(d for d in range(1, len(prefix)) if len(following[prefix[:d]]) > 1)
        for prefix in prefixes
    }


def plan(groups: list[Group], folds: Sequence[int], executor: Executor) -> Iterator[Task]:
    """Tasks that keep every worker busy to the end, with one prepared fold for each."""
    width = executor.workers
    for start in range(0, len(folds), width):
        wave = folds[start : start + width]
        if executor.shares_memory:
            yield from (Task(fold, [group]) for group in groups for fold in wave)
            continue
        # A process must prepare its own fold, so only the folds left over are cut in pieces.
        pieces = 1 if len(wave) == width else _PIECES_PER_WORKER * width // len(wave)
        for piece in np.array_split(np.arange(len(groups)), pieces):
            if len(piece):
                yield from (Task(fold, [groups[i] for i in piece]) for fold in wave)


def plan_until(deadline: float, groups: list[Group], folds: Sequence[int]) -> Iterator[Task]:
    """Group by group in the caller's order, so that whatever is started has all its folds."""
    for group in sorted(groups, key=lambda group: group.positions[0]):
        if time.time() >= deadline:
            return
        yield from (Task(fold, [group]) for fold in folds)


def run(
    evaluate: Evaluate, data: PreparedFolds, tasks: Iterable[Task], executor: Executor
) -> Iterator[tuple[int, dict[int, Any]]]:
    """A fold and a group's results on it by candidate position, as each becomes ready."""
    data.lanes = executor.workers if executor.shares_memory else 1
    for _, finished in executor.finished(partial(_run_task, evaluate), data, tasks):
        yield from finished
    data.trim()


def _run_task(evaluate: Evaluate, data: Any, task: Task) -> list[tuple[int, dict[int, Any]]]:
    return [
        (task.fold, dict(zip(group.positions, evaluate(data, task.fold, group), strict=True)))
        for group in task.groups
    ]
