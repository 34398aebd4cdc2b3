"""What a row of text looks like: how full it is, and whether its cells are words or values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from foldwise.sources.cells.dates import is_date
from foldwise.sources.cells.numbers import is_sign, read_number
from foldwise.sources.cells.text import VALUE_MARKERS, fold

Row = Sequence[str]
Kind = Literal["blank", "value", "word"]

_COLUMNS_JUDGED = 30  # at each end of a wide table


def filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def cell_at(row: Row, at: int) -> str:
    return row[at].strip() if at < len(row) else ""


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if fold(cell) in VALUE_MARKERS:
        return "blank"
    number = read_number(cell)
    is_amount = number is not None and (not number.unit or is_sign(number.unit))
    return "value" if is_amount or is_date(cell) else "word"


def kinds(row: Row, positions: Iterable[int]) -> Counter[Kind]:
    return Counter(kind_of(cell_at(row, at)) for at in positions)


def judged_columns(width: int) -> list[int]:
    return [at for at in range(width) if at < _COLUMNS_JUDGED or at >= width - _COLUMNS_JUDGED]


def valued_columns(rows: Sequence[Row]) -> list[int]:
    """The positions at which these rows mostly have numbers or dates."""
    valued = []
    for at in judged_columns(max(map(len, rows), default=0)):
        found = Counter(kind_of(cell_at(row, at)) for row in rows)
        if found["value"] and found["value"] >= found["word"]:
            valued.append(at)
    return valued


def names_columns(row: Row, valued: Sequence[int]) -> bool:
    """Whether a row has words where the rows of data have values."""
    found = kinds(row, valued)
    return found["word"] > found["value"] and 2 * found["word"] >= len(valued)
