"""Asking MLflow where a model is, from this process or beside it."""

import gc
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foldwise.schemas.errors import FoldwiseError

Place = tuple[str, str]  # a model's lasting URI, and its local folder


def look_up(model: str) -> Place:
    if _is_folder(model):
        return model, model
    from foldwise.tracking.locating import locate

    return locate(model)


@contextmanager
def looking_up(model: str) -> Iterator[Callable[[str], Place]]:
    """`look_up`, begun in another process: MLflow takes as long to load as a model's libraries."""
    if _is_folder(model) or "mlflow" in sys.modules:
        yield look_up
        return
    command = [sys.executable, "-P", "-m", __name__, model]
    # In a session of its own, or Ctrl-C would make it print a traceback.
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as child:
        try:
            yield lambda _: _answer_of(child, model)
        finally:
            child.kill()


def _is_folder(model: str) -> bool:
    return (Path(model) / "MLmodel").is_file()


def _answer_of(child: subprocess.Popen[bytes], model: str) -> Place:
    answer = child.communicate()[0]
    if child.returncode:
        raise FoldwiseError(answer.decode() or f"Cannot load '{model}'.")
    uri, folder = json.loads(answer)
    return uri, folder


def _answer(model: str) -> None:
    gc.disable()
    try:
        answer, status = json.dumps(look_up(model)), 0
    except (FoldwiseError, OSError) as error:
        answer, status = str(error), 1
    os.write(sys.stdout.fileno(), answer.encode())
    # Tearing the interpreter down would keep the caller waiting.
    os._exit(status)


if __name__ == "__main__":
    _answer(sys.argv[1])
