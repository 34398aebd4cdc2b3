"""Fitting the model that is kept."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sklearn.base import clone

from foldwise.evaluation.study import Entry, Split
from foldwise.models.blend import Blend
from foldwise.rows import Rows
from foldwise.search.engine import Candidate
from foldwise.search.executor import Executor, Threads
from foldwise.search.fitted import Chain, fit_candidate
from foldwise.search.recording import recorded_warnings
from foldwise.target import Target
from foldwise.training.board import Result

# With fewer, LightGBM's threads mostly wait for one another, and stall on a busy machine.
ROWS_FOR_THREADED_BOOSTING = 300_000


def final_model(
    members: list[tuple[Result, float]], sharpness: float, split: Split, executor: Executor
) -> Blend:
    """A lone winner is refitted; an ensemble's members are their fold models, where kept."""
    kept = [result.models if len(members) > 1 else [] for result, _ in members]
    rest = [(r.entry, weight) for (r, weight), own in zip(members, kept, strict=True) if not own]
    refitted = iter(refit(rest, split.target, split.train, executor).chains)
    blend = Blend([], [], split.target.kind, sharpness)
    for (_, weight), own in zip(members, kept, strict=True):
        chains = own or [next(refitted)]
        blend.chains += chains
        blend.weights += [weight / len(chains)] * len(chains)
    return blend


def refit(
    members: Sequence[tuple[Entry, float]],
    target: Target,
    rows: Rows,
    executor: Executor | None = None,
    sharpness: float = 1.0,
) -> Blend:
    """These settings and weights, fitted afresh."""
    executor = executor or Threads()
    candidates = [entry.candidate for entry, _ in members if entry.candidate]
    threaded = _worth_all_cores(candidates, rows, executor)
    others = [candidate for i, candidate in enumerate(candidates) if i not in threaded]
    chains = list(executor.map(partial(_fit, target.n_classes), rows, others))
    for position in threaded:  # one at a time: LightGBM has one thread count for the process
        chain = _fit_on_threads(target.n_classes, rows, candidates[position], executor.workers)
        chains.insert(position, chain)
    return Blend(chains, [weight for _, weight in members], target.kind, sharpness)


def _worth_all_cores(candidates: list[Candidate], rows: Rows, executor: Executor) -> list[int]:
    """The boosters, if they are long fits and too few to give each core one."""
    boosters = [
        position
        for position, candidate in enumerate(candidates)
        if type(candidate.estimator).__module__.startswith("lightgbm.")
    ]
    long = executor.shares_memory and len(rows) >= ROWS_FOR_THREADED_BOOSTING
    return boosters if long and len(boosters) < executor.workers else []


def _fit_on_threads(n_classes: int, rows: Rows, candidate: Candidate, threads: int) -> Chain:
    # `deterministic` adds in the order of one thread, so the trees are the same.
    booster = clone(candidate.estimator).set_params(n_jobs=threads, deterministic=True)
    chain = _fit(n_classes, rows, replace(candidate, estimator=booster))
    chain.estimator.set_params(n_jobs=1)  # a blend predicts on threads of its own
    return chain


def _fit(n_classes: int, rows: Rows, candidate: Candidate) -> Chain:
    with recorded_warnings():  # the folds raised the same ones, and those are reported
        return fit_candidate(candidate, rows, n_classes)
