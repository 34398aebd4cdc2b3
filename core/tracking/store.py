"""Opening the MLflow store: the team's if one is named, else the one in this folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from foldwise.schemas.errors import FoldwiseError
from foldwise.tracking.addresses import without_credentials
from foldwise.tracking.uninterrupted import UninterruptedClient
from foldwise.tracking.workspace import creating, store_folder

FORMAT = 1

# MLflow records absolute locations; these are the columns that hold them.
_LOCATIONS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]

_opened: dict[str, int | None] = {}  # the file that this process found at each local URI


def tracking_uri() -> str:
    database = quote(str(store_folder() / "mlflow.db"))
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{database}"


def open_store() -> MlflowClient:
    """A client of a store that is ready for use, wherever its folder has been moved."""
    uri = tracking_uri()
    if not _is_local(uri):
        return _connect(uri)
    database = store_folder() / "mlflow.db"
    with creating(database):
        if uri in _opened and _opened[uri] != _identity(database):
            _reconnect(uri)
        client = _connect(uri)
        _opened[uri] = _identity(database)
        try:
            relocate(database, store_folder())
        except sqlite3.Error as error:
            raise FoldwiseError(f"Cannot use {database}: {error}.") from error
    return client


@contextmanager
def store_failures() -> Iterator[None]:
    """Turn MLflow's errors into one line."""
    try:
        yield
    except MlflowException as error:
        from foldwise.sources import redact  # which a process that only looks a model up can spare

        reason = redact(error.message).partition("\n")[0]
        raise FoldwiseError(f"The MLflow store failed: {reason}") from error


def artifact_root() -> Path | None:
    """Where new experiments keep their files; None if a server decides."""
    return None if tracking_uri().startswith("http") else store_folder()


def local_folder(location: str) -> Path | None:
    return Path(local_file_uri_to_path(location)) if is_local_uri(location) else None


def relocate(database: Path, folder: Path) -> None:
    """Check the store's format, and point its locations at `folder` if they are elsewhere."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        connection.execute("create table if not exists foldwise_store (format integer, root text)")
        stored = connection.execute("select format, root from foldwise_store").fetchone()
        if stored is None:
            connection.execute("insert into foldwise_store values (?, ?)", (FORMAT, str(folder)))
        elif stored[0] > FORMAT:
            raise FoldwiseError(
                f"{database} has format {stored[0]}, and this foldwise reads up to {FORMAT}. "
                "Upgrade foldwise."
            )
        elif (old := Path(stored[1])) != folder:
            for spelled in (str, Path.as_uri):
                _replace_prefix(connection, f"{spelled(old)}/", f"{spelled(folder)}/")
            connection.execute("update foldwise_store set root = ?", (str(folder),))


def _replace_prefix(connection: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in _LOCATIONS:
        connection.execute(
            f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
            f"where instr({column}, :old) = 1",
            {"old": old, "new": new},
        )


def _is_local(uri: str) -> bool:
    if not uri.startswith("sqlite:"):
        return False
    return Path(make_url(uri).database or "").resolve() == (store_folder() / "mlflow.db").resolve()


def _identity(database: Path) -> int | None:
    return database.stat().st_ino if database.exists() else None


def _reconnect(uri: str) -> None:
    """MLflow keeps its connections, even to a file that has since been deleted or replaced."""
    from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore as Registry
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore as Tracking

    # Stores of one URI share their engine, and a new store creates the tables that it lacks.
    Tracking(uri, str(store_folder())).engine.dispose()
    Tracking(uri, str(store_folder()))
    Registry(uri).engine.dispose()


def _connect(uri: str) -> MlflowClient:
    # MLflow's own limits keep retrying an absent server for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    try:
        kind = UninterruptedClient if uri.startswith("sqlite:") else MlflowClient
        client = kind(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)
        client.get_experiment_by_name("Default")
    except (MlflowException, SQLAlchemyError) as error:
        shown = without_credentials(uri)
        reason = str(error).replace(uri, shown).splitlines()[0][:300]
        raise FoldwiseError(f"Cannot open the MLflow store at {shown}: {reason}") from None
    return client
