"""Where state lives under the working folder, and the locks that guard it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


def store_folder() -> Path:
    """MLflow's database and artefacts."""
    return Path.cwd() / "mlruns"


def state_folder(name: str) -> Path:
    """A folder for one kind of working state, created if need be."""
    folder = Path.cwd() / ".foldwise" / name
    # Private, because Prefect's database may hold the user's secret blocks.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def lock(name: str) -> FileLock:
    """A lock among the processes of this folder, which the system frees when its holder dies."""
    return FileLock(state_folder("locks") / f"{name}.lock")


@contextmanager
def if_free(guard: FileLock) -> Iterator[bool]:
    """Hold the lock if nobody else does, and say whether that was so."""
    try:
        guard.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        guard.release()


@contextmanager
def creating(database: Path) -> Iterator[bool]:
    """Hold the sole right to set up a SQLite database, and say whether it has yet to be created.

    Migrations are not transactional, so what an interrupted creation left is removed first.
    """
    unfinished = database.with_suffix(".unfinished")
    database.parent.mkdir(exist_ok=True)
    with lock(database.name):
        if unfinished.exists():
            for ending in ("", "-journal", "-wal", "-shm"):
                Path(f"{database}{ending}").unlink(missing_ok=True)
        fresh = not database.exists()
        if fresh:
            unfinished.touch()
        yield fresh
        unfinished.unlink(missing_ok=True)
