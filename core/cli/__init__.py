"""The foldwise command. Its modules import their libraries only when a command runs."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from cyclopts import App, Parameter

from foldwise.cli import init, inspect, monitor, predict, promote, rerun, serve, train, up
from foldwise.schemas.errors import FoldwiseError

app = App(
    name="foldwise",
    help="From raw tables to a tracked, explained model.",
    version=lambda: version("foldwise"),
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
_INTERRUPTED = 130
_COMMANDS: list[Callable[..., None]] = [
    train.train,
    inspect.inspect,
    init.init,
    predict.predict,
    monitor.monitor,
    serve.serve,
    up.up,
    promote.promote,
    rerun.rerun,
]
for _position, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_position)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command. What the user can mend ends in one message and a non-zero status."""
    try:
        app(arguments)
    except (FoldwiseError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: out of memory. Try fewer rows or columns.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def main() -> None:
    if not os.environ.get("PREFECT_API_URL"):
        # Keeps Prefect out of the home folder, and the user's own profile out of this project.
        os.environ["PREFECT_HOME"] = str(Path.cwd() / ".foldwise" / "prefect")
    status = run()
    if status == _INTERRUPTED:
        from foldwise.services.private import stop_private_server

        stop_private_server()
        # The run's end is recorded. A normal exit would wait for the fits still under way.
        os._exit(status)
    # Spares the interpreter a last sweep over every imported object, which takes a second.
    gc.freeze()
    sys.exit(status)
