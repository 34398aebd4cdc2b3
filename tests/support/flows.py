"""Fixtures that run the real flows in the test's own process, on one shared Prefect server."""

import contextlib
import json
import shutil
import signal
from dataclasses import dataclass

import pytest

from foldwise import cli
from foldwise.services.private import PrivateServer

SERVER_VARIABLES = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "MLFLOW_TRACKING_URI")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def shared_servers(tmp_path_factory):
    """A Prefect server's variables, and an empty MLflow store to copy."""
    from foldwise.tracking.store import open_store

    folder = tmp_path_factory.mktemp("servers")
    with contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            for name in SERVER_VARIABLES:
                patch.delenv(name, raising=False)
            server = stack.enter_context(PrivateServer())
            open_store()
        yield dict(zip(SERVER_VARIABLES, server.api(), strict=False)), folder / "mlruns"


@contextlib.contextmanager
def working_in(folder, shared_servers):
    """For fixtures of a wider scope: what `project` does, in any folder."""
    variables, empty_store = shared_servers
    if not (folder / "mlruns").exists():
        shutil.copytree(empty_store, folder / "mlruns")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        for name, value in variables.items():
            patch.setenv(name, value)
        yield folder


@pytest.fixture
def ctrl_c():
    """A shell's background job ignores Ctrl-C, and so would every process that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def project(tmp_path, shared_servers):
    """An empty working folder, in which `foldwise.train` and the commands start no server."""
    with working_in(tmp_path, shared_servers):
        yield tmp_path


@pytest.fixture
def command(project, capsys):
    """`command("train", "table.csv", "--target", "y", "--json")`, run in `project`."""

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
