"""Delimited and whitespace-separated text, read by Arrow with every cell kept as text."""

import csv
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.cells.text import contains
from foldwise.sources.formats import Reading
from foldwise.sources.formats.body import Block, data_rows
from foldwise.sources.formats.decoding import encoding_of, not_text, opened
from foldwise.sources.formats.dialect import NAMES, Dialect, find_dialect
from foldwise.sources.formats.layout import HEAD_ROWS, Layout, find_layout
from foldwise.sources.formats.ragged import settle_ragged
from foldwise.sources.formats.shapes import filled
from foldwise.sources.limits import MAX_LINE_BYTES, check_cells, check_columns, oversized_cell

_HEAD_BYTES = 1 << 19
_FEWEST_HEAD_ROWS = 25
_USUAL_DECIMALS = {",": ".", ";": ",", " ": "."}


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    try:
        path, dialect, layout, head = _prepare(reading)
        blank_rows = _blank_rows(path, dialect, layout) if reading.spec.keep_blank_rows else []
        for block in data_rows(_blocks(path, dialect, layout), layout, reading, blank_rows):
            block = settle_ragged(block, layout, head, dialect, reading)
            cells = block.cells.select(list(layout.names))
            frame = cells.rename_columns(list(layout.names.values())).to_pandas(use_threads=False)
            yield frame.set_axis(block.numbers)
    except csv.Error:
        raise oversized_cell() from None


def _prepare(reading: Reading) -> tuple[Path, Dialect, Layout, list[list[str]]]:
    spec = reading.spec
    encoding = encoding_of(reading.path, spec.encoding)
    with opened(reading.path, encoding) as file:
        lines = list(_repaired(_head(file, spec.last_heading), spec.replace))
    if not lines:
        raise FoldwiseError("it is empty.")
    if nul := next((number for number, line in enumerate(lines, 1) if "\0" in line), None):
        raise FoldwiseError(
            f"line {nul} holds a NUL character when read as {encoding}. Set encoding or format if "
            'either was misjudged, or drop the character with replace: {"\\0": ""}.'
        )
    dialect = find_dialect(lines, spec.delimiter, spec.quote)
    head = list(dialect.rows(lines))
    if head and lines[0].lstrip('"').startswith("sep="):
        head[0] = []
    en, es = NAMES.get(dialect.delimiter, (repr(dialect.delimiter),) * 2)
    reading.note(f"Text in {encoding}, {en}.", f"Texto en {encoding}, {es}.")
    layout = find_layout(head, reading)
    reading.usual_decimal = _USUAL_DECIMALS.get(dialect.delimiter)
    return *_as_arrow_reads_it(reading, encoding, dialect), layout, head[layout.first_row - 1 :]


def _head(file: TextIO, at_least: int) -> Iterator[str]:
    size = 0
    lines = iter(lambda: file.readline(MAX_LINE_BYTES), "")
    for count, line in enumerate(islice(lines, at_least + HEAD_ROWS), 1):
        if len(line) == MAX_LINE_BYTES:
            check_columns(max(map(line.count, ",;\t|")))
            raise oversized_cell()
        yield line
        size += len(line)
        if size > _HEAD_BYTES and count > at_least + _FEWEST_HEAD_ROWS:
            return


def _repaired(lines: Iterable[str], replacements: dict[str, str]) -> Iterator[str]:
    for line in lines:
        yield reduce(lambda text, pair: text.replace(*pair), replacements.items(), line)


def _as_arrow_reads_it(reading: Reading, encoding: str, dialect: Dialect) -> tuple[Path, Dialect]:
    """The file, or a copy of it in UTF-8 with one plain delimiter between cells."""
    respaced = dialect.padded or dialect.delimiter == " " or not dialect.delimiter.isascii()
    if encoding in ("utf-8", "ascii") and not respaced and not reading.spec.replace:
        return reading.path, dialect
    path = Path(tempfile.mkdtemp(dir=reading.scratch)) / "text"
    with (
        opened(reading.path, encoding) as file,
        path.open("w", encoding="utf-8", newline="") as copy,
    ):
        lines = _repaired(file, reading.spec.replace)
        if respaced:
            csv.writer(copy).writerows(dialect.rows(lines))
        elif reading.spec.replace:
            copy.writelines(lines)
        else:
            shutil.copyfileobj(file, copy, 1 << 20)
    return path, Dialect(",", '"') if respaced else dialect


def _blank_rows(path: Path, dialect: Dialect, layout: Layout) -> list[int]:
    """The numbers of the lines of bare separators, but for a run of them that ends the file."""
    bare = (dialect.delimiter * (layout.width - 1)).encode()
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        if content.find(b"\n" + bare) < 0:
            return []
    blank, last_filled = [], 0
    with opened(path, "utf-8") as text:
        for number, row in enumerate(dialect.rows(text), 1):
            if any(row):
                last_filled = number
            elif len(row) > 1:
                blank.append(number)
    inner = [number for number in blank if number < last_filled]
    return blank if len(blank) == len(inner) + 1 else inner


def _blocks(path: Path, dialect: Dialect, layout: Layout) -> Iterator[Block]:
    """Every row of the file, those of another width included, in order."""
    odd: dict[int, str] = {}

    def set_apart(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(at) for at in range(layout.width)]
    schema = pa.schema([(name, pa.large_string()) for name in names])
    options = {
        "read_options": pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=max(MAX_LINE_BYTES, 8192 * len(names))
        ),
        "parse_options": pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.quote or False,
            newlines_in_values=bool(dialect.quote),
            ignore_empty_lines=False,
            invalid_row_handler=set_apart,
        ),
        "convert_options": pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True
        ),
    }
    done, quotes_checked = 0, not dialect.quote
    try:
        with pa.OSFile(str(path)) as file, pyarrow.csv.open_csv(file, **options) as batches:
            for batch in batches:
                if not quotes_checked and (
                    _spans_lines(batch) or any("\n" in x for x in odd.values())
                ):
                    quotes_checked = _check_quotes(path, dialect)
                for column in batch.columns:
                    check_cells(column)
                block = _merged(pa.Table.from_batches([batch]), odd, done, dialect)
                done += len(block)
                yield block
    except pa.ArrowInvalid as error:
        raise (not_text("UTF-8") if "UTF8" in str(error) else oversized_cell()) from None
    if not quotes_checked and any("\n" in text for text in odd.values()):
        _check_quotes(path, dialect)
    if odd or not done:
        yield _merged(schema.empty_table(), odd, done, dialect)


def _spans_lines(batch: pa.RecordBatch) -> bool:
    return any(contains(column, "\n") for column in batch.columns)


def _check_quotes(path: Path, dialect: Dialect) -> bool:
    """Arrow lets a stray quote swallow the lines after it; the strict parser does not."""
    with opened(path, "utf-8") as file:
        done = 0
        try:
            for _ in dialect.rows(file, strict=True):
                done += 1
        except csv.Error:
            raise FoldwiseError(
                f"a quote in row {done + 1} is not closed where its cell ends. Mend it, or set "
                'quote: "" if quotes have no meaning in this file.'
            ) from None
    return True


def _merged(regular: pa.Table, odd: dict[int, str], done: int, dialect: Dialect) -> Block:
    """Put the rows that Arrow skipped back in their places, cut or padded to the same width."""
    width, size = regular.num_columns, regular.num_rows
    taken: list[int] = []
    for number in list(odd):
        if number > done + size + len(taken) + 1:
            break
        taken.append(number)
    numbers = np.arange(done + 1, done + size + len(taken) + 1)
    widths = np.full(len(numbers), width)
    if not taken:
        return Block(regular, numbers, widths)
    rows = [next(dialect.rows([odd.pop(number)]), []) for number in taken]
    places = np.array(taken) - done - 1
    widths[places] = [-len(row) if filled(row[width:]) else min(len(row), width) for row in rows]
    columns = [
        [(row[at] or None) if at < len(row) else None for row in rows] for at in range(width)
    ]
    extra = pa.Table.from_arrays(
        [pa.array(x, pa.large_string()) for x in columns], schema=regular.schema
    )
    order = np.argsort(np.r_[np.delete(np.arange(len(numbers)), places), places], kind="stable")
    return Block(pa.concat_tables([regular, extra]).take(order), numbers, widths)
