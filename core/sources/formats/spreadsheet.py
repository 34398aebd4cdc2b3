"""Excel and OpenDocument workbooks, read by calamine."""

import re
import zipfile
from collections.abc import Iterator
from datetime import time, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.sources.cells.text import cell_text, tidy
from foldwise.sources.formats import Reading
from foldwise.sources.formats.body import Block, data_rows
from foldwise.sources.formats.frames import frame_of
from foldwise.sources.formats.layout import HEAD_ROWS, find_layout
from foldwise.sources.formats.shapes import filled, valued_columns
from foldwise.sources.limits import check_expansion, check_grid

Grid = list[list[Any]]

_BLOCK = 8 << 20
_PARAGRAPH = 200
_ROWS_JUDGED = 50


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    try:
        _check_size(reading)
        with reading.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name, grid = _choose_sheet(book, reading)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FoldwiseError(
            f"it cannot be read as a workbook ({error}). If it is really text, set format: csv."
        ) from None
    count = len(book.sheet_names)
    reading.note(f"Sheet '{name}', of {count}.", f"Hoja «{name}», de {count}.")
    reading.usual_decimal = None

    layout = find_layout(_head(grid, reading.spec.last_heading + HEAD_ROWS), reading)
    cells = [
        pa.array(map(_text_or_none, column), pa.large_string())
        for column in zip(*grid, strict=True)
    ]
    table = pa.table(cells, names=[str(at) for at in range(len(cells))])
    whole = Block(table, np.arange(1, len(grid) + 1), np.full(len(grid), len(cells)))
    numbers = np.concatenate([block.numbers for block in data_rows([whole], layout, reading)])
    rows = [grid[number - 1] for number in numbers]
    # A column with no name may get its first value below the rows that settled the layout.
    late = [
        at
        for at in range(len(cells))
        if at not in layout.names and any(row[at] != "" for row in rows)
    ]
    names = dict(sorted((layout.names | {at: f"unnamed_{at}" for at in late}).items()))
    columns = ([_value(row[at]) for row in rows] for at in names)
    yield frame_of(list(names.values()), columns, numbers)


def _text_or_none(cell: Any) -> str | None:
    return cell_text(cell) or None


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return None if cell == "" else str(cell) if isinstance(cell, time | timedelta) else cell


def _head(grid: Grid, rows: int) -> list[list[str]]:
    return [[cell_text(cell) or "" for cell in row] for row in grid[:rows]]


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def _choose_sheet(book: CalamineWorkbook, reading: Reading) -> tuple[str, Grid]:
    names, asked = book.sheet_names, reading.spec.sheet
    if len(names) == 1:
        return names[0], _grid(book, names[0])
    if asked is None:
        return _find_sheet(book, reading.expected)
    if asked not in names and asked.isdecimal() and 1 <= int(asked) <= len(names):
        asked = names[int(asked) - 1]
    if asked not in names:
        raise FoldwiseError(f"there is no sheet '{asked}'. {suggest(asked, names)}")
    return asked, _grid(book, asked)


def _find_sheet(book: CalamineWorkbook, expected: frozenset[str]) -> tuple[str, Grid]:
    """The first table with a column that the recipe names; else the first sheet, or only table."""
    shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
    used, tables = [], []
    for name in shown:
        grid = _grid(book, name)
        head = _head(grid, _ROWS_JUDGED)
        used += [name] if any(map(any, head)) else []
        if _is_table(head):
            tables.append(name)
            named = any(tidy(cell) in expected for row in head for cell in row)
            if named or (not expected and used == [name]):
                return name, grid
    if not used:
        raise FoldwiseError("it is empty.")
    if len(tables) > 1 and tables[0] != used[0]:
        raise FoldwiseError(
            f"its first sheet, '{used[0]}', holds notes rather than a table. Set sheet. "
            f"{suggest('', tables)}"
        )
    name = (tables or used)[0]
    return name, _grid(book, name)


def _is_table(head: list[list[str]]) -> bool:
    """Notes have paragraphs, or a cell or two a row; a table has values, or is evenly wide."""
    wide = [row for row in head if filled(row) > 1]
    if valued_columns(wide):
        return True
    paragraphs = any(filled(row) == 1 and len("".join(row)) > _PARAGRAPH for row in head)
    return not paragraphs and len(wide) >= max(2, 0.8 * sum(map(any, head)))


def _check_size(reading: Reading) -> None:
    """Calamine lays out every cell up to the last one used, so a far stray cell is refused."""
    if not zipfile.is_zipfile(reading.path):
        return
    with zipfile.ZipFile(reading.path) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        check_expansion(expanded, reading.path.stat().st_size, reading.spec.max_expanded_mb)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    check_grid(*_extent(iter(lambda: sheet.read(_BLOCK), b"")))


def _extent(blocks: Iterator[bytes]) -> tuple[int, int]:
    rows, letters = 0, {b"Z"}
    for block in blocks:
        letters.update(re.findall(rb'c r="([A-Z]{2,3})\d', block))
        rows = max([rows, *map(int, re.findall(rb'c r="[A-Z]+(\d+)', block[-100_000:]))])
    last = max(letters, key=lambda name: (len(name), name))
    return rows, sum((code - 64) * 26**power for power, code in enumerate(reversed(last)))
