"""The one seam through which parallel work goes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs, wrap_non_picklable_objects
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from foldwise.schemas.split import ComputeSpec

T = TypeVar("T")
Work = Callable[[Any, Any], T]

_BYTES_WORTH_A_MEMORY_MAP = 2**23  # removing one costs joblib a sleep of 0.1 s


class Executor:
    """Runs `function(shared, task)` for each task. Tasks are drawn only as workers come free."""

    workers: int = 1
    shares_memory: bool = False

    def finished(
        self, function: Work[T], shared: Any, tasks: Iterable[Any]
    ) -> Iterator[tuple[int, T]]:
        """Each task's position and result, as soon as it is ready."""
        raise NotImplementedError

    def map(self, function: Work[T], shared: Any, tasks: Iterable[Any]) -> Iterator[T]:
        """The results, lazily, in the order of the tasks."""
        early: dict[int, T] = {}
        turn = 0
        for position, result in self.finished(function, shared, tasks):
            early[position] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1


class Threads(Executor):
    """Threads start at once and share the table; the fits that matter release the GIL."""

    shares_memory = True

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or cpu_count()

    def finished(
        self, function: Work[T], shared: Any, tasks: Iterable[Any]
    ) -> Iterator[tuple[int, T]]:
        libraries = ThreadpoolController()
        # BLAS has one limit for the process, OpenMP one for each thread.
        openmp = libraries.select(user_api="openmp")
        pool = ThreadPoolExecutor(self.workers, "foldwise", lambda: openmp.limit(limits=1))
        waiting = enumerate(tasks)
        running: dict[Future[T], int] = {}
        try:
            with libraries.limit(limits=1):
                while True:
                    for position, task in islice(waiting, self.workers - len(running)):
                        running[pool.submit(function, shared, task)] = position
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        yield running.pop(future), future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class Joblib(Executor):
    """Whatever joblib is set to use, as in scikit-learn: processes unless told otherwise."""

    def __init__(self, n_jobs: int | None, pre_dispatch: int | str, shared_bytes: int) -> None:
        self.workers = effective_n_jobs(n_jobs)
        self._parallel = Parallel(n_jobs, pre_dispatch=pre_dispatch)
        self._sends_whole = self.workers > 1 and shared_bytes < _BYTES_WORTH_A_MEMORY_MAP

    def finished(
        self, function: Work[T], shared: Any, tasks: Iterable[Any]
    ) -> Iterator[tuple[int, T]]:
        if self._sends_whole:  # raising max_nbytes would do it too, but restarts the workers
            shared = wrap_non_picklable_objects(shared, keep_wrapper=False)
        return enumerate(self._parallel(delayed(function)(shared, task) for task in tasks))


@contextmanager
def executor_for(compute: ComputeSpec) -> Iterator[Executor]:
    if compute.dask is None:
        yield Threads(compute.workers)
        return
    from foldwise.search.cluster import connect

    with connect(compute.dask) as cluster:
        yield cluster
