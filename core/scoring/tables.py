"""Predictions as a SQL table, written in one transaction."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.operations import OutputSpec
from foldwise.schemas.sources import SourceSpec
from foldwise.scoring.files import write_parquet
from foldwise.sources import redact
from foldwise.sources.sql import parse_url

# Marks a table as ours, and the rows that one batch wrote.
BATCH = "foldwise_batch"
_ROWS_PER_INSERT = 10_000
_SQL_TYPES: list[tuple[Callable[[pa.DataType], bool], type[sa.types.TypeEngine]]] = [
    (pa.types.is_boolean, sa.Boolean),
    (pa.types.is_integer, sa.BigInteger),
    (pa.types.is_floating, sa.Double),
    (pa.types.is_decimal, sa.Numeric),
    (pa.types.is_timestamp, sa.DateTime),
    (pa.types.is_date, sa.Date),
]


def check_table(out: OutputSpec, url: str, inputs: Iterable[SourceSpec]) -> None:
    name = str(out.table)
    for source in inputs:
        read = f"{source.table or ''} {source.query or ''}"
        if source.location == out.url and re.search(rf"\b{re.escape(name)}\b", read, re.I):
            raise FoldwiseError(f"The table '{name}' is an input. Write somewhere else.")
    with _transaction(url) as connection:
        _our_table(connection, name)


def write_table(chunks: Iterable[pd.DataFrame], out: OutputSpec, url: str, scratch: Path) -> None:
    # The source may be this very database, so it is read to its end before the writing starts.
    digest = hashlib.sha256()
    scratch.mkdir()
    write_parquet(_digested(chunks, digest.update), scratch / "rows.parquet")
    batch = digest.hexdigest()[:16]
    with pq.ParquetFile(scratch / "rows.parquet") as spool, _transaction(url) as connection:
        if connection.dialect.name == "postgresql":
            # Two writers at once would each delete only the rows from before, and both insert.
            turn = sa.func.pg_advisory_xact_lock(sa.func.hashtext(out.table))
            connection.execute(sa.select(turn))
        table = _emptied(connection, out, spool.schema_arrow, batch)
        for rows in spool.iter_batches(_ROWS_PER_INSERT):
            connection.execute(table.insert().values({BATCH: batch}), rows.to_pylist())


def _digested(
    chunks: Iterable[pd.DataFrame], update: Callable[[bytes], None]
) -> Iterator[pd.DataFrame]:
    """A batch is known by its input columns, so that a retry under a new model is still a retry."""
    for chunk in chunks:
        given = chunk.iloc[:, : chunk.columns.get_loc("prediction")].astype("str")
        update(pd.util.hash_pandas_object(given, index=False).to_numpy().tobytes())
        yield chunk.drop(columns=BATCH, errors="ignore")


def _emptied(connection: sa.Connection, out: OutputSpec, schema: pa.Schema, batch: str) -> sa.Table:
    """The table, without the rows that this batch replaces."""
    name = str(out.table)
    table = _our_table(connection, name)
    if table is not None:
        added = [column for column in schema.names if column not in table.c]
        if out.mode == "append" and added:
            raise FoldwiseError(f"The table '{name}' has no column '{added[0]}' to append to.")
        if out.mode == "append":
            connection.execute(table.delete().where(table.c[BATCH] == batch))
            return table
        # Emptying, where it will do, keeps the table's grants, indexes and views.
        if _kinds(table) == _kinds(_table_for(name, schema)):
            connection.execute(table.delete())
            return table
        table.drop(connection)
    table = _table_for(name, schema)
    table.create(connection)
    return table


def _our_table(connection: sa.Connection, name: str) -> sa.Table | None:
    namespace, _, own_name = name.rpartition(".")
    if not sa.inspect(connection).has_table(own_name, namespace or None):
        return None
    table = sa.Table(own_name, sa.MetaData(namespace or None), autoload_with=connection)
    if BATCH not in table.c:
        raise FoldwiseError(f"The table '{name}' was not written by foldwise. Name another.")
    return table


def _table_for(name: str, schema: pa.Schema) -> sa.Table:
    namespace, _, own_name = name.rpartition(".")
    columns = [sa.Column(field.name, _sql_type(field.type)) for field in schema]
    batch = sa.Column(BATCH, sa.String(16))
    return sa.Table(own_name, sa.MetaData(namespace or None), *columns, batch)


def _sql_type(kind: pa.DataType) -> type[sa.types.TypeEngine]:
    return next((sql for matches, sql in _SQL_TYPES if matches(kind)), sa.Text)


def _kinds(table: sa.Table) -> dict[str, type]:
    return {column.name: column.type.python_type for column in table.c}


@contextmanager
def _transaction(url: str) -> Iterator[sa.Connection]:
    try:
        engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool, hide_parameters=True)
        with engine.begin() as connection:
            if engine.dialect.name == "sqlite":
                # Python's driver would otherwise commit a DROP or CREATE on its own.
                connection.exec_driver_sql("begin immediate")
            yield connection
    except sa.exc.SQLAlchemyError as error:
        reason = redact(str(error)).partition("\n")[0]
        raise FoldwiseError(f"Cannot write to the database: {reason}") from None
