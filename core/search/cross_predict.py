"""Held-out predictions of a recipe's candidates."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from foldwise.rows import Rows
from foldwise.search.checkpoint import Checkpoint
from foldwise.search.engine import Candidate, Group, Task, group_candidates, plan, plan_until, run
from foldwise.search.executor import Executor
from foldwise.search.fitted import Chain
from foldwise.search.held_out import FoldResult, Predict, RecipeFolds
from foldwise.search.leave_one_out import closed_form, may_have_closed_form
from foldwise.search.prepared import Folds

# Calls with the same executor, rows and folds share prepared folds, and send the table once.
_LAST_FOLDS: WeakKeyDictionary[Executor, RecipeFolds] = WeakKeyDictionary()


@dataclass
class Outcome:
    """One candidate over all folds. The lists are empty if it failed or was skipped.

    Leave-one-out in closed form has a single entry in `train`, from its fit on all rows.
    """

    held_out: list[np.ndarray] = field(default_factory=list)
    train: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    models: list[Chain] = field(default_factory=list)
    error: str | None = None
    skipped: bool = False
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0


def cross_predict(
    candidates: Sequence[Candidate],
    rows: Rows,
    folds: Folds,
    *,
    n_classes: int,
    executor: Executor,
    keep_models: Collection[int] = (),
    deadline: float | None = None,
    progress: Callable[[int, int], object] | None = None,
    checkpoint: Path | None = None,
) -> list[Outcome]:
    """Fit every candidate on every fold.

    No candidate starts after `deadline`, a `time.time()` value. `progress` is given the number
    of fits done and their total. Work found in the `checkpoint` folder is not done again.
    """
    data = _folds_for(executor, rows, folds)
    predict = Predict(n_classes, frozenset(keep_models))
    in_time = deadline is None or time.time() < deadline
    unkept = {i: c for i, c in enumerate(candidates) if in_time and i not in predict.keep_models}
    outcomes = dict(_closed_forms(unkept, data, n_classes, executor))
    searched = {i: _on_one_thread(c) for i, c in enumerate(candidates) if i not in outcomes}
    groups = group_candidates(searched, data)
    every = range(len(folds))
    tasks = (
        plan(groups, every, executor) if deadline is None else plan_until(deadline, groups, every)
    )
    store = None
    if checkpoint is not None:
        store = Checkpoint(checkpoint, (data.digest, n_classes), groups, predict.keep_models)
    results: dict[int, dict[int, FoldResult]] = {position: {} for position in searched}
    done = 0
    for fold, finished in _resumed(predict, data, tasks, executor, store):
        for position, result in finished.items():
            results[position][fold] = result
        done += len(finished)
        if progress:
            progress(done, len(searched) * len(folds))
    outcomes |= {position: _outcome(by_fold) for position, by_fold in results.items()}
    _share_steps(groups, outcomes)
    return [outcomes[position] for position in range(len(candidates))]


def _folds_for(executor: Executor, rows: Rows, folds: Folds) -> RecipeFolds:
    last = _LAST_FOLDS.get(executor)
    if last is None or last.rows is not rows or last.folds is not folds:
        last = _LAST_FOLDS[executor] = RecipeFolds(rows, folds)
    return last


def _closed_forms(
    candidates: dict[int, Candidate], data: RecipeFolds, n_classes: int, executor: Executor
) -> Iterator[tuple[int, Outcome]]:
    tried = {i: c for i, c in candidates.items() if may_have_closed_form(c, data, n_classes)}
    results = executor.map(closed_form, data, tried.values()) if tried else ()
    for position, result in zip(tried, results, strict=True):
        if result:
            by_fold = list(result.held_out[:, None])
            yield (
                position,
                Outcome(by_fold, [result.train], warnings=result.warnings, seconds=result.seconds),
            )


def _on_one_thread(candidate: Candidate) -> Candidate:
    estimator = candidate.estimator
    is_lightgbm = hasattr(type(estimator), "booster_")  # where n_jobs=None means every core
    if getattr(estimator, "n_jobs", None) is None and not is_lightgbm:
        return candidate
    estimator = copy(estimator)
    estimator.n_jobs = 1
    return Candidate(candidate.steps, estimator)


def _resumed(
    predict: Predict,
    data: RecipeFolds,
    tasks: Iterable[Task],
    executor: Executor,
    store: Checkpoint | None,
) -> Iterator[tuple[int, dict[int, FoldResult]]]:
    if store is None:
        yield from run(predict, data, tasks, executor)
        return
    for fold, results in run(predict, data, store.unfinished(tasks), executor):
        # A failure may have been a passing one, such as a lack of memory.
        if not any(result.error for result in results.values()):
            store.save(fold, results)
        yield from store.take_restored()
        yield fold, results
    yield from store.take_restored()


def _outcome(by_fold: dict[int, FoldResult]) -> Outcome:
    results = [by_fold[fold] for fold in sorted(by_fold)]
    outcome = Outcome(
        error=next((result.error for result in results if result.error), None),
        skipped=not results,
        warnings=list(dict.fromkeys(text for result in results for text in result.warnings)),
        seconds=sum(result.seconds for result in results),
    )
    if outcome.error is None:
        outcome.held_out = [result.held_out for result in results]
        outcome.train = [result.train for result in results]
        outcome.models = [result.model() for result in results if result.model]
    return outcome


def _share_steps(groups: list[Group], outcomes: dict[int, Outcome]) -> None:
    """Chains that came from other processes or from disk hold copies of one fitted step."""
    first: dict[tuple[int, ...], Any] = {}
    for group in groups:
        for position in group.positions:
            for fold, chain in enumerate(outcomes[position].models):
                chain.steps = tuple(
                    first.setdefault((fold, *group.prefix[: depth + 1]), step)
                    for depth, step in enumerate(chain.steps)
                )
