"""A long search on one and two Dask workers, and what its measured costs project for more."""

import argparse
import heapq
import logging
import pickle
import time
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from distributed import LocalCluster
from lightgbm import LGBMRegressor
from search import FOLDS, pipeline, table
from timing import best_seconds, print_header, print_row

from foldwise.rows import Rows
from foldwise.schemas.split import ComputeSpec
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate, group_candidates, plan
from foldwise.search.executor import executor_for
from foldwise.search.held_out import RecipeFolds

NETWORK_BYTES_PER_SECOND = 125e6  # assumed: one gigabit from the scheduler


@dataclass(frozen=True)
class Costs:
    connect: float
    task: float  # the client's time for one task
    prepare: float
    fits: list[float]  # of each candidate, on one fold
    table_bytes: int


def timed_search(candidates: list[Candidate], data: RecipeFolds, compute: ComputeSpec):
    start = time.perf_counter()
    with executor_for(compute) as executor:
        outcomes = cross_predict(candidates, data.rows, data.folds, n_classes=0, executor=executor)
    return time.perf_counter() - start, outcomes


def overheads(compute: ComputeSpec) -> tuple[float, float]:
    """Seconds to connect, and for each empty task."""
    start = time.perf_counter()
    with executor_for(compute) as executor:
        connect = time.perf_counter() - start
        return connect, best_seconds(lambda: list(executor.map(max, 0, range(100)))) / 100


def projected(candidates: list[Candidate], data: RecipeFolds, costs: Costs, workers: int) -> float:
    """The engine's own tasks, each given to the worker that is free first."""
    cluster = SimpleNamespace(workers=workers, shares_memory=False)
    groups = group_candidates(dict(enumerate(candidates)), data)
    free = [0.0] * workers
    for sent, task in enumerate(plan(groups, range(len(data.folds)), cluster), start=1):
        work = costs.prepare + sum(costs.fits[group.positions[0]] for group in task.groups)
        heapq.heapreplace(free, max(free[0], sent * costs.task) + work)
    return costs.connect + workers * costs.table_bytes / NETWORK_BYTES_PER_SECOND + max(free)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    X, y = table(3_000 if quick else 40_000, 20, classes=0)
    data, steps = RecipeFolds(Rows(X, y), list(FOLDS.split(X))), (pipeline(X, None)[0],)
    candidates = [
        Candidate(
            steps,
            LGBMRegressor(
                n_estimators=20 if quick else 200, num_leaves=leaves, learning_rate=rate, verbose=-1
            ),
        )
        for rate in (0.02, 0.05, 0.1, 0.2)
        for leaves in (7, 15, 31, 47, 63)
    ]
    seconds = {}
    seconds["2 threads, no cluster"], local = timed_search(candidates, data, ComputeSpec(workers=2))
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
        ) as cluster:
            compute = ComputeSpec(dask=cluster.scheduler_address)
            timed_search(candidates[:1], data, compute)  # loads the workers' libraries
            seconds[f"Dask workers: {workers}"], outcomes = timed_search(candidates, data, compute)
            np.testing.assert_equal(*([o.held_out for o in run] for run in (outcomes, local)))
            connect, task = overheads(compute)
    prepare = best_seconds(lambda: RecipeFolds(data.rows, data.folds).get(0, steps, (0,), ()))
    fits = [outcome.seconds / len(data.folds) for outcome in outcomes]
    costs = Costs(connect, task, prepare, fits, len(pickle.dumps(data)))
    for workers in (2, 10, 100):
        seconds[f"Projection, workers: {workers}"] = projected(candidates, data, costs, workers)

    print_header(
        f"{len(candidates)} candidates, 5 folds, {len(y):,} rows", "Seconds", "Against one worker"
    )
    for name, taken in seconds.items():
        print_row([name, f"{taken:.1f}", f"{seconds['Dask workers: 1'] / taken:.2f}x"])
    print()
    print_header(
        "Connect (s)", "Table (MB)", "Per task (ms)", "Prepare a fold (s)", "Longest fit (s)"
    )
    print_row(
        f"{value:.2f}"
        for value in (connect, costs.table_bytes / 1e6, task * 1e3, prepare, max(fits))
    )


if __name__ == "__main__":
    main()
