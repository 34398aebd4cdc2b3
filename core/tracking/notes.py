"""What a command that started no Prefect server leaves for `foldwise up` to record."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from foldwise.sources import redact
from foldwise.tracking.liveness import DIED, alive, new_run_name, scratch_folder
from foldwise.tracking.workspace import state_folder


@dataclass
class Note:
    flow: str
    name: str
    parameters: dict[str, str]
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    # As it stands if the process is killed.
    state: str = "CRASHED"
    message: str = DIED
    mlflow_run: str | None = None
    event: dict[str, Any] | None = None

    def save(self) -> None:
        draft = state_folder("notes") / f"{self.name}.draft"
        with draft.open("w") as file:
            json.dump(asdict(self), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(draft.with_suffix(".json"))


@contextmanager
def noted_run(flow: str, parameters: dict[str, str]) -> Iterator[Note]:
    """The block sets the note's message, and its end the state."""
    note = Note(flow, new_run_name(flow), parameters)
    with alive(note.name):
        note.save()
        try:
            yield note
        except Exception as error:
            note.state, note.message = "FAILED", redact(str(error))
            note.save()
            raise
        note.state = "COMPLETED"
        note.save()


def finished_notes(most: int) -> Iterator[Note]:
    """Each is removed once the caller asks for more."""
    for path in sorted(state_folder("notes").glob("*.json"))[:most]:
        if not scratch_folder(path.stem).exists():
            yield Note(**json.loads(path.read_text()))
            path.unlink()
