"""Parquet and Feather."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.formats import Reading
from foldwise.sources.formats.frames import column_of, numbered, too_deep
from foldwise.sources.limits import MAX_NESTING, check_cells, check_columns, check_expansion

_PIECE_ROWS = 131_072
_NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    done = 0
    try:
        for table in _tables(reading):
            yield numbered(_frame(table), done)
            done += table.num_rows
    except (pa.ArrowException, OSError) as error:
        raise FoldwiseError(f"it cannot be read as {reading.format}: {error}") from None


def _tables(reading: Reading) -> Iterator[pa.Table]:
    if reading.format == "feather":
        with pa.OSFile(str(reading.path)) as source, pa.ipc.open_file(source) as batches:
            for at in range(batches.num_record_batches):
                yield pa.Table.from_batches([batches.get_batch(at)])
        return
    with pyarrow.parquet.ParquetFile(reading.path, pre_buffer=False) as file:
        check_columns(file.metadata.num_columns)
        cells = file.metadata.num_columns * file.metadata.num_rows
        check_expansion(cells, reading.path.stat().st_size, reading.spec.max_expanded_mb)
        if not file.metadata.num_rows:
            yield file.schema_arrow.empty_table()
        for batch in file.iter_batches(_PIECE_ROWS):
            yield pa.Table.from_batches([batch])


def _frame(table: pa.Table) -> pd.DataFrame:
    for _ in range(MAX_NESTING):
        if not any(pa.types.is_struct(kind) for kind in table.schema.types):
            break
        table = table.flatten()
    else:
        raise too_deep()
    for column in table.columns:
        check_cells(column)
    kept = [
        at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")
    ]
    table = table.select(kept)
    frame = table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=_NULLABLE.get)
    for at, kind in enumerate(table.schema.types):
        if pa.types.is_nested(kind) or pa.types.is_null(kind):
            frame.isetitem(at, column_of(table.column(at).to_pylist()))
    return frame
