"""Where a search keeps its finished work, so that another try at it resumes."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foldwise.tracking.workspace import if_free, lock, state_folder

_SECONDS_KEPT = 7 * 24 * 3600


@contextmanager
def checkpoint(fingerprint: str) -> Iterator[Path | None]:
    """A folder that stays if the block fails. None while an identical run is using it."""
    _remove_abandoned()
    with if_free(lock(f"checkpoint-{fingerprint}")) as mine:
        if not mine:
            yield None
            return
        folder = state_folder("checkpoints") / fingerprint
        folder.mkdir(exist_ok=True)
        yield folder
        shutil.rmtree(folder)


def _remove_abandoned() -> None:
    for folder in state_folder("checkpoints").iterdir():
        with if_free(lock(f"checkpoint-{folder.name}")) as unused:
            if unused and folder.exists() and time.time() - folder.stat().st_mtime > _SECONDS_KEPT:
                shutil.rmtree(folder)
