"""Telling live runs from dead ones: a run holds a lock named after it for as long as it lives."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from foldwise.schemas.errors import FoldwiseError
from foldwise.tracking.workspace import if_free, lock, state_folder

DIED = "Its process ended before the run did."


def new_run_name(subject: str) -> str:
    """A name that a run bears in both tools, and no other run does."""
    plain = re.sub(r"\W+", "-", subject)[:50].strip("-") or "run"
    return f"{plain}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def scratch_folder(run_name: str) -> Path:
    """The run's mark, and the place for files that go when it ends."""
    return state_folder("running") / run_name


def draft_beside(destination: Path, run_name: str) -> Path:
    """A path on the destination's own disk, whose file goes when the run ends."""
    draft = destination.with_name(f".{run_name}.partial")
    (scratch_folder(run_name) / "draft").write_text(str(draft.absolute()))
    return draft


@contextmanager
def alive(run_name: str) -> Iterator[None]:
    """Mark a run as live. After a surprise, the mark stays until its records are checked."""
    with lock("running"):
        scratch_folder(run_name).mkdir()
        mark = _mark(run_name)
        mark.acquire()
    orderly = False
    try:
        yield
        orderly = True
    except FoldwiseError:
        orderly = True
        raise
    finally:
        _remove_files(run_name)
        # In one step, or a run that is about to report its end would be taken for dead.
        with lock("running"):
            mark.release()
            if orderly:
                _forget(run_name)


def is_alive(run_name: str) -> bool:
    if not scratch_folder(run_name).is_dir():
        return False
    with if_free(_mark(run_name)) as free:
        return not free


def any_run_ended() -> bool:
    with lock("running"):
        return not all(is_alive(folder.name) for folder in state_folder("running").glob("*/"))


def ended_runs() -> Iterator[str]:
    """The names of runs whose process has gone. Each is forgotten once the caller asks for more."""
    with lock("running"):
        for folder in sorted(state_folder("running").glob("*/")):
            if not is_alive(folder.name):
                _remove_files(folder.name)
                yield folder.name
                _forget(folder.name)


def _mark(run_name: str) -> FileLock:
    return FileLock(scratch_folder(run_name) / "alive.lock")


def _remove_files(run_name: str) -> None:
    folder = scratch_folder(run_name)
    if (note := folder / "draft").exists() and (draft := note.read_text()).endswith(".partial"):
        Path(draft).unlink(missing_ok=True)
    for subfolder in folder.glob("*/"):
        shutil.rmtree(subfolder, ignore_errors=True)


def _forget(run_name: str) -> None:
    shutil.rmtree(scratch_folder(run_name), ignore_errors=True)
