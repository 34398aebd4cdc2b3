"""SQL databases through SQLAlchemy, on a connection that cannot write."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import sqlalchemy as sa

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.formats.frames import frame_of
from foldwise.sources.reading.retry import PassingFault
from foldwise.sources.secrets import redact

_PIECE_ROWS = 50_000
_CONNECT_SECONDS = 15
_READS = re.compile(r"(?:\s|\(|--[^\n]*\n|/\*(?s:.)*?\*/)*+(select|with|values|table)\b", re.I)
# Drivers report a wrong password and a dropped connection with the same class.
_LASTING = re.compile(r"authentication|password|does not exist|denied|unknown database", re.I)


def read_sql(url: str, spec: SourceSpec) -> Iterator[pd.DataFrame]:
    engine = _engine(url)
    connected = False
    try:
        with engine.connect() as connection:
            connected = True
            result = _execute(connection, spec)
            names, done = list(result.keys()), 0
            for rows in result.partitions(_PIECE_ROWS):
                yield frame_of(
                    names, zip(*rows, strict=True), range(done + 1, done + len(rows) + 1)
                )
                done += len(rows)
            if not done:
                yield frame_of(names, ([] for _ in names), range(0))
    except sa.exc.DBAPIError as error:
        cause = redact(str(error.orig).strip().partition("\n")[0])
        unreachable = not connected and engine.name != "sqlite" and not _LASTING.search(cause)
        if unreachable or error.connection_invalidated:
            raise PassingFault(cause) from None
        raise FoldwiseError(f"the database answered: {cause}") from None
    finally:
        engine.dispose()


def parse_url(text: str) -> sa.URL:
    # A password typed with an @ in it would otherwise be taken for part of the host.
    text = re.sub(r"(?<=://)[^/?]*(?=@)", lambda found: found[0].replace("@", "%40"), text, count=1)
    try:
        url = sa.make_url(re.sub("^postgres(ql)?://", "postgresql+psycopg://", text))
    except (sa.exc.ArgumentError, ValueError):
        raise FoldwiseError(
            "it is not a database URL, such as postgresql://user:${PASSWORD}@host/database "
            "or sqlite:///file.db."
        ) from None
    if url.drivername != "postgresql+psycopg":
        return url
    import_extra("psycopg", "postgres")
    return url.set(query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})


def _engine(text: str) -> sa.Engine:
    url = parse_url(text)
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser().absolute()
        if not path.is_file():
            raise FoldwiseError("the database file does not exist.")
        read_only = {"mode": "ro", "uri": "true"}
        url = url.set(database=f"file:{quote(path.as_posix())}", query=read_only)
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise FoldwiseError(
            f"the database's driver is not installed: {error}. Install one and name it in the "
            "URL: for MySQL, pip install pymysql and write mysql+pymysql://."
        ) from None


def _execute(connection: sa.Connection, spec: SourceSpec) -> sa.CursorResult[Any]:
    """The transaction is never committed, and is read-only where the database has the notion."""
    if spec.query is not None:
        query = spec.query.strip().rstrip(";")
    elif spec.table is not None:
        names = map(connection.dialect.identifier_preparer.quote_identifier, spec.table.split("."))
        query = f"select * from {'.'.join(names)}"
    else:
        tables = ", ".join(sa.inspect(connection).get_table_names()[:15])
        raise FoldwiseError(f"set query or table. The tables are: {tables}.")
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*(?s:.)*?\*/""", "", query)
    if not _READS.match(query) or ";" in unquoted:
        raise FoldwiseError("query must be one SELECT statement: a source is never written to.")
    if connection.dialect.name in ("postgresql", "mysql", "mariadb"):
        connection.exec_driver_sql("set transaction read only")
    options = {"stream_results": True, "no_parameters": True}
    return connection.exec_driver_sql(query, execution_options=options)
