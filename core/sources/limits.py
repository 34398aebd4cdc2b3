"""Sizes past which input is refused. All are well above real use."""

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.errors import FoldwiseError

MAX_COLUMNS = 50_000
MAX_CELL_BYTES = 1 << 20
MAX_LINE_BYTES = 4 << 20
MAX_NESTING = 32
MAX_GRID_CELLS = 100_000_000  # for formats that can declare far more cells than they store
_MAX_EXPANSION = 200
_ALWAYS_EXPANDED = 256 << 20
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise FoldwiseError(
            f"there are over {MAX_COLUMNS:,} columns, which is the limit. If the table is "
            "transposed, save it with a row for each observation."
        )


def check_grid(rows: int, columns: int) -> None:
    if rows * columns > MAX_GRID_CELLS:
        raise FoldwiseError(
            f"{rows:,} rows by {columns:,} columns is past this format's limit of "
            f"{MAX_GRID_CELLS:,} cells. Delete stray cells, or save it as CSV or Parquet."
        )


def check_cells(column: pa.Array | pa.ChunkedArray) -> None:
    if column.get_total_buffer_size() > MAX_CELL_BYTES and column.type in _TEXT_TYPES:
        longest = pc.max(pc.binary_length(column)).as_py() or 0
        if longest > MAX_CELL_BYTES:
            raise oversized_cell()


def oversized_cell() -> FoldwiseError:
    return FoldwiseError(
        f"a cell is longer than {MAX_CELL_BYTES >> 20} MB or a line than {MAX_LINE_BYTES >> 20} "
        "MB, which is the limit. If a text file opens a quote and never closes it, mend it or "
        'set quote: "".'
    )


def check_expansion(expanded: int, packed: int, allowed_mb: int | None) -> None:
    limit = allowed_mb << 20 if allowed_mb else max(_ALWAYS_EXPANDED, _MAX_EXPANSION * packed)
    if expanded > limit:
        raise FoldwiseError(
            f"it expands to over {limit >> 20:,} MB. If that is right, raise max_expanded_mb."
        )
