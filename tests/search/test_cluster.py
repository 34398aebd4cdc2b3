import os
import signal
import socket
import threading
import time

import dask
import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from support.search_cases import rows_and_folds
from support.search_cluster import dask_cluster

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.split import ComputeSpec
from foldwise.search import cluster
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import executor_for

ROWS, FOLDS = rows_and_folds(300, count=7)
ESTIMATORS = [Ridge(1), Ridge(9), Ridge(-1)] + [
    LGBMRegressor(n_estimators=size, num_leaves=leaves, verbose=-1)
    for size in (5, 20)
    for leaves in (3, 7)
]
CANDIDATES = [Candidate((StandardScaler(),), estimator) for estimator in ESTIMATORS]


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("workers")) as started:
        yield started


def search(address, **options):
    with executor_for(ComputeSpec(dask=address)) as executor:
        kept = range(len(CANDIDATES))
        return cross_predict(
            CANDIDATES, ROWS, FOLDS, n_classes=0, executor=executor, keep_models=kept, **options
        )


def assert_as_local(outcomes):
    for remote, local in zip(outcomes, search(None), strict=True):
        assert remote.error == local.error
        np.testing.assert_equal(remote.held_out, local.held_out)
        np.testing.assert_equal(*([m.predict(ROWS.X) for m in o.models] for o in (remote, local)))


def test_results_are_identical_to_local_ones(machines):
    outcomes = search(machines.address)
    assert_as_local(outcomes)
    assert outcomes[0].models[-1].steps[0] is outcomes[-1].models[-1].steps[0]


def test_each_worker_gets_the_shared_value_once_and_is_left_without_it(machines):
    def visit(visits, task):
        time.sleep(0.05)
        visits.append(task)
        return os.getpid(), len(visits), task

    with executor_for(ComputeSpec(dask=machines.address)) as executor:
        shared = []
        seen = [result for _ in range(2) for result in executor.map(visit, shared, range(8))]
        held = [name for name in machines.scheduler.worker_plugins if name.startswith("Client")]
        assert len(held) == 1
    assert [task for *_, task in seen] == 2 * list(range(8))
    assert len({pid for pid, *_ in seen}) == sum(count == 1 for _, count, _ in seen) == 2
    give_up = time.monotonic() + 30
    while held[0] in machines.scheduler.worker_plugins and time.monotonic() < give_up:
        time.sleep(0.05)
    assert held[0] not in machines.scheduler.worker_plugins


def test_a_worker_killed_during_the_search_costs_only_time(machines):
    victim = next(at for at, process in enumerate(machines.processes) if process.poll() is None)
    outcomes = search(machines.address, progress=lambda *_: machines.kill(victim))
    machines.add()
    assert_as_local(outcomes)


def test_a_worker_that_dies_while_the_table_is_sent_costs_only_time(machines):
    victim = next(at for at, process in enumerate(machines.processes) if process.poll() is None)
    with executor_for(ComputeSpec(dask=machines.address)) as executor:
        machines.processes[victim].send_signal(signal.SIGSTOP)
        threading.Timer(0.5, machines.kill, [victim]).start()
        assert list(executor.map(max, 2, range(4))) == [2, 2, 2, 3]


def test_a_worker_with_another_version_is_named(tmp_path):
    record = tmp_path / "scikit_learn-0.1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 0.1\n")
    with dask_cluster(tmp_path, workers=0) as odd:
        odd.add(first_on_path=[tmp_path])
        with pytest.raises(FoldwiseError, match=r"scikit-learn is \S+ here but 0\.1 on tcp://"):
            search(odd.address)


def test_a_scheduler_that_goes_away_is_reported(tmp_path):
    impatient = {"distributed.comm.timeouts.connect": "3s"}  # closing calls the lost scheduler
    with dask.config.set(impatient), dask_cluster(tmp_path, workers=1) as doomed:

        def tasks():
            yield 0
            doomed.scheduler.loop.add_callback(doomed.scheduler.close)
            yield from range(1000)

        with executor_for(ComputeSpec(dask=doomed.address)) as executor:
            for shared in ("during a search", "before the next"):
                with pytest.raises(FoldwiseError, match="went away"):
                    list(executor.map(slice, shared, tasks()))


def test_a_scheduler_without_workers_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0)
    with (
        dask_cluster(tmp_path, workers=0) as empty,
        pytest.raises(FoldwiseError, match="no workers"),
    ):
        search(empty.address)


def test_an_unreachable_scheduler_is_reported(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and never listening
        with pytest.raises(FoldwiseError, match="No Dask scheduler answers"):
            search(f"tcp://127.0.0.1:{closed.getsockname()[1]}")
