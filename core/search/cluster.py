"""The executor for a Dask cluster. Dask schedules, and repeats the work of lost workers."""

import logging
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from threadpoolctl import threadpool_limits

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.search.executor import Executor, T, Work
from foldwise.search.versions import version_of, versions

distributed = import_extra("distributed", "dask")
dumps, loads = distributed.protocol.pickle.dumps, distributed.protocol.pickle.loads

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 60
_PIECE_BYTES = 2**28  # one message holds at most 2 GB
_unpacking = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        with warnings.catch_warnings(action="ignore"):  # versions are checked below
            client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise FoldwiseError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, correct "
            "compute.dask, or leave it out to run on this machine."
        ) from error
    with client:
        try:
            yield Cluster(client, address)
        finally:
            if client.status == "connecting":  # closing it now would log a long traceback
                logging.getLogger("distributed.client").setLevel(logging.CRITICAL)


class Cluster(Executor):
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._await_workers()
        _despite_a_lost_worker(self._check_versions)
        self._shared: Any = None
        self._pieces: list[str] = []
        client.register_plugin(_Sweeper(client.id))
        logging.getLogger("foldwise").info("Using %d threads on the Dask cluster", self.workers)

    def finished(
        self, function: Work[T], shared: Any, tasks: Iterable[Any]
    ) -> Iterator[tuple[int, T]]:
        waiting = enumerate(tasks)
        running: dict[Any, int] = {}
        done: SimpleQueue[Any] = SimpleQueue()
        with self._explained():
            self._await_workers()
            self._send(shared)
            while True:
                # One task in hand for each thread hides the round trip.
                for position, task in islice(waiting, max(2 * self.workers - len(running), 0)):
                    call = versions(), self._pieces, dumps((function, task))
                    future = self._client.submit(_run, *call, key=f"foldwise-{uuid4()}")
                    future.add_done_callback(done.put)
                    running[future] = position
                if not running:
                    return
                future = self._next_done(done)
                yield running.pop(future), loads(future.result())

    def _send(self, shared: Any) -> None:
        """As plugins, which each worker gets once, even one that joins late or is restarted."""
        if self._pieces and shared is self._shared:
            return
        for name in self._pieces:
            with suppress(OSError):  # from a worker that has just died, and so holds nothing
                self._client.unregister_worker_plugin(name)
        packed, start = dumps(shared), f"{self._client.id}-{uuid4()}"
        self._shared, self._pieces = shared, []
        for at in range(0, len(packed), _PIECE_BYTES):
            self._pieces.append(f"{start}-{at}")
            piece = _Piece(packed[at : at + _PIECE_BYTES])
            _despite_a_lost_worker(partial(self._client.register_plugin, piece, self._pieces[-1]))

    def _next_done(self, done: SimpleQueue[Any]) -> Any:
        """Waits as long as it takes, provided that there are workers."""
        while True:
            try:
                return done.get(timeout=5)
            except Empty:
                self._await_workers()

    def _await_workers(self) -> None:
        """Counts their threads again too, since workers may join and leave."""
        if self._client.status != "running":
            raise CancelledError
        give_up = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > give_up:
                raise FoldwiseError(
                    f"The Dask scheduler at {self._address} has no workers. "
                    f"Start some with `dask worker {self._address}`."
                )
            time.sleep(0.2)
        self.workers = sum(threads.values())

    def _check_versions(self) -> None:
        for library, here in (versions() | {"distributed": distributed.__version__}).items():
            try:
                found = self._client.run(version_of, library)
                found["the scheduler"] = self._client.run_on_scheduler(version_of, library)
            except ImportError as error:
                raise FoldwiseError(
                    f"The Dask cluster at {self._address} lacks a package ({error}). "
                    "Install foldwise[dask] on its scheduler and workers."
                ) from error
            for machine, there in found.items():
                _require_same(library, here, there, machine)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise FoldwiseError(
                "One task killed several Dask workers, most likely for lack of memory. "
                "Give each worker more memory or fewer threads."
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise FoldwiseError(
                f"The Dask scheduler at {self._address} went away. Start it and run again."
            ) from error


def _despite_a_lost_worker(ask_every_worker: Callable[[], object]) -> None:
    """Dask repeats a lost worker's tasks, but fails a message to all workers if one dies on it."""
    try:
        ask_every_worker()
    except OSError:
        ask_every_worker()


class _Piece(distributed.WorkerPlugin):  # type: ignore[name-defined]
    def __init__(self, packed: bytes) -> None:
        self.packed = packed


class _Sweeper(distributed.SchedulerPlugin):  # type: ignore[name-defined]
    """Takes a client's table off the cluster when that client leaves, even if it was killed."""

    def __init__(self, client: str) -> None:
        self.name = client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.name:
            scheduler.loop.add_callback(self._sweep, scheduler)

    async def _sweep(self, scheduler: Any) -> None:
        scheduler.remove_plugin(self.name)
        for name in [name for name in scheduler.worker_plugins if name.startswith(self.name)]:
            await scheduler.unregister_worker_plugin(None, name)


def _run(expected: dict[str, str], pieces: list[str], packed: bytes) -> bytes:
    worker = distributed.get_worker()
    for library, here in expected.items():  # this worker may have joined after the first check
        _require_same(library, here, versions()[library], worker.address)
    shared = _unpacked([worker.plugins[name] for name in pieces])
    function, task = loads(packed)
    _limit_threads(threading.get_ident(), len(sys.modules))
    return dumps(function(shared, task))


@cache
def _limit_threads(thread: int, modules: int) -> None:
    """Finding the libraries is slow, so it is done again only for a new thread or import.

    The limit stays: undoing it would undo it for the worker's other tasks too.
    """
    threadpool_limits(1)


def _unpacked(pieces: list[Any]) -> Any:
    with _unpacking:
        if pieces[0].packed:
            pieces[0].shared = loads(b"".join(piece.packed for piece in pieces))
            for piece in pieces:
                piece.packed = b""
        return pieces[0].shared


def _require_same(library: str, here: str, there: str, machine: str) -> None:
    if here != there:
        raise FoldwiseError(
            f"{library} is {here} here but {there} on {machine} in the Dask cluster, so results "
            f"could differ. Install {library} {here} there."
        )
