"""The rows of data in a grid of text: without blank rows, repeated headers or footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.cells.text import as_mask
from foldwise.sources.formats import Reading
from foldwise.sources.formats.layout import Layout
from foldwise.sources.formats.shapes import Row, cell_at, filled, kind_of, kinds, names_columns

_TAIL_ROWS = 200
_FEWEST_ROWS = 4096  # in a block, since each costs the same for every column whatever its length
_GAPS_JUDGED = 200
_NOTE = re.compile(
    r"\s*(#|[*†©]+\s*\w|\(\w\)|\(\d+ (rows|filas)"
    r"|(fuente|font|source|not[ae]s?|elaboraci[oó]n|copyright)\b)",
    re.IGNORECASE,
)


@dataclass
class Block:
    """Consecutive rows of a grid."""

    cells: pa.Table
    numbers: np.ndarray
    widths: np.ndarray  # how many cells each row had; negative where some were past the last column

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | np.ndarray) -> "Block":
        if not isinstance(rows, slice) and rows.all():
            return self
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Block(cells, self.numbers[rows], self.widths[rows])

    def __add__(self, other: "Block") -> "Block":
        numbers, widths = np.r_[self.numbers, other.numbers], np.r_[self.widths, other.widths]
        return Block(pa.concat_tables([self.cells, other.cells]), numbers, widths)

    def row(self, at: int) -> list[str]:
        return [column[at].as_py() or "" for column in self.cells.columns]


def data_rows(
    blocks: Iterable[Block], layout: Layout, reading: Reading, blank_rows: Sequence[int] = ()
) -> Iterator[Block]:
    """At least one block. The last rows are held back until it is known whether they are notes."""
    last_row = reading.spec.last_row or np.inf
    held: Block | None = None
    for block in blocks:
        ended = len(block) > 0 and block.numbers[-1] >= last_row
        start, stop = np.searchsorted(block.numbers, [layout.first_row, last_row + 1])
        block = _without_blanks(block[start:stop], layout, blank_rows)
        if held is not None and len(held) >= _FEWEST_ROWS and len(block) >= _TAIL_ROWS:
            _check_single_table(held + block[:5], layout, reading)
            yield _without_headers(held, layout, reading)
            held = None
        held = block if held is None else held + block
        if ended:
            break
    if held is not None:
        _check_single_table(held, layout, reading)
        held = held if reading.spec.last_row else _without_footer(held, layout, reading)
        yield _without_headers(held, layout, reading)


def _without_blanks(block: Block, layout: Layout, spared: Sequence[int]) -> Block:
    if len(layout.names) == 1:
        return block  # in a single column, a blank line is a missing value
    blank = np.arange(len(block))
    for column in block.cells.columns:
        cells = column if len(blank) == len(block) else column.take(blank)
        blank = blank[as_mask(pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells)))]
        if not len(blank):
            return block
    kept = (block.widths < 0) | np.isin(block.numbers, spared)
    kept[np.setdiff1d(np.arange(len(block)), blank, assume_unique=True)] = True
    return block[kept]


def _is_header(row: Row, layout: Layout) -> bool:
    pairs = zip(row, layout.header_cells, strict=False)
    return bool(layout.header_cells) and all(a.strip(" \ufeff") == b.strip() for a, b in pairs)


def _without_headers(block: Block, layout: Layout, reading: Reading) -> Block:
    """Files that were pasted together repeat their header."""
    named = [at for at in layout.names if cell_at(layout.header_cells, at)]
    if len(named) < 2:
        return block
    at = named[-1]
    alike = np.flatnonzero(as_mask(pc.equal(block.cells.column(at), layout.header_cells[at])))
    kept = np.ones(len(block), bool)
    kept[[row for row in alike.tolist() if _is_header(block.row(row), layout)]] = False
    if not kept.all():
        reading.note("Repeats of the header were skipped.", "Se omitieron las cabeceras repetidas.")
    return block[kept]


def _check_single_table(block: Block, layout: Layout, reading: Reading) -> None:
    if reading.spec.last_row:
        return
    for gap in np.flatnonzero(np.diff(block.numbers) > 1)[:_GAPS_JUDGED] + 1:
        rows = [block.row(at) for at in range(gap, min(gap + 6, len(block)))]
        start = next((at for at, row in enumerate(rows[:-1]) if filled(row) > 1), None)
        if start is None or (start == 0 and _is_header(rows[0], layout)):
            continue
        row, below = rows[start], rows[start + 1]
        own = [at for at, cell in enumerate(below) if kind_of(cell) == "value"]
        if (
            own
            and names_columns(row, own)
            and names_columns(row, [x for x in layout.valued if cell_at(row, x)])
        ):
            raise FoldwiseError(
                f"it holds several tables: another starts at row {block.numbers[gap + start]}. "
                f"Set last_row: {block.numbers[gap - 1]} to read the first, or header and "
                "last_row to read another."
            )


def _without_footer(block: Block, layout: Layout, reading: Reading) -> Block:
    end = len(block)
    if len(layout.names) == 1:
        while end and not filled(block.row(end - 1)):
            end -= 1
        return block[:end]
    for at in range(len(block) - 1, max(len(block) - _TAIL_ROWS, 0), -1):
        row = block.row(at)
        short = 0 < block.widths[at] < layout.width
        marked = bool(_NOTE.match(next((cell for cell in row if cell.strip()), "")))
        has_values = kinds(row, layout.valued)["value"] > 0
        # The commas of a note split it into several cells, though fewer than a row has.
        if filled(row) > 1 and not (marked and short) and (has_values or not (marked or short)):
            break
        apart = block.numbers[at] > block.numbers[at - 1] + 1
        if _starts_notes(row, block.row(0), layout, marked, apart or short):
            end = at
    if end < len(block):
        while end > 1 and not filled(block.row(end - 1)):
            end -= 1
        rows = f"{block.numbers[end]}–{block.numbers[-1]}".removesuffix(f"–{block.numbers[end]}")
        reading.note(f"Skipped as footnotes: rows {rows}.", f"Omitidas como notas: filas {rows}.")
    return block[:end]


def _starts_notes(row: Row, first_row: Row, layout: Layout, marked: bool, detached: bool) -> bool:
    """A last row with few values may still be data, so a note has to look like one."""
    at, cell = next(((at, cell) for at, cell in enumerate(row) if cell.strip()), (0, ""))
    if kind_of(cell) != "word":
        return False
    words = len(cell.split())
    if marked and (words > 1 or ":" in cell or detached):
        return len(first_row[at].split()) < 4 or detached or ":" in cell
    if filled(row) > 1:
        return detached and words >= 3 and len(first_row[at].split()) < words - 1
    prose = words >= 3 + 2 * len(first_row[at].split())
    return prose or (words > 1 and (detached or at in layout.valued))
