"""Where a table starts among its titles, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.cells.dates import is_date
from foldwise.sources.cells.numbers import read_number
from foldwise.sources.cells.text import VALUE_MARKERS, fold, tidy
from foldwise.sources.formats.frames import distinct_names
from foldwise.sources.limits import check_columns

Row = Sequence[str]

HEAD_ROWS = 500
_ROWS_JUDGED = 20
_COLUMNS_JUDGED = 60


@dataclass(frozen=True)
class Layout:
    header: list[int]  # row numbers, from 1
    first_row: int
    names: dict[int, str]  # by position; empty columns without a name are left out
    header_cells: Row
    width: int  # cells in a complete row
    valued: list[int]  # positions of the columns of numbers or dates


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    if fold(cell) in VALUE_MARKERS:
        return "blank"
    number = read_number(cell)
    has_word = number is not None and number.unit.isalpha() and number.unit.islower()
    return "value" if (number and not has_word) or is_date(cell) else "word"


def names_columns(row: Row, valued: Sequence[int]) -> bool:
    """Whether a row has words where the rows of data have numbers."""
    kinds = Counter(kind_of(row[at]) for at in valued if at < len(row))
    return kinds["word"] > kinds["value"] and 2 * kinds["word"] >= len(valued)


def find_layout(head: Sequence[Row], spec: SourceSpec, expected: Collection[str]) -> Layout:
    """`head` is the first rows of the file, blank ones included."""
    used = [at for at, row in enumerate(head[: spec.last_row]) if filled(row)]
    if not used:
        raise FoldwiseError("it is empty.")
    check_columns(max(len(row) for row in head))
    full = _full_rows(head, used)
    header = _declared_header(spec, len(head))
    if header is None:
        header = _find_header(head, full, spec, expected)
    start = spec.first_row - 1 if spec.first_row else header[-1] + 1 if header else full[0]
    body = [head[at] for at in used if at >= start]
    widths = Counter(len(head[at]) for at in full if at >= start)
    width = widths.most_common(1)[0][0] if widths else len(head[header[-1]]) if header else 0
    if header:
        titles = _titles([head[at] for at in header], body, width, expected)
    else:
        titles = [str(at) for at in range(max(map(_extent, body), default=0))]
    titles += [""] * (width - len(titles))
    kept = [at for at, x in enumerate(titles) if x or any(filled(row[at : at + 1]) for row in body)]
    names = [name for at, name in enumerate(distinct_names(titles)) if titles[at] or at in kept]
    if spec.names is not None and len(spec.names) != len(names):
        raise FoldwiseError(f"names lists {len(spec.names)} columns, but there are {len(names)}.")
    return Layout(
        header=[at + 1 for at in header],
        first_row=start + 1,
        names=dict(zip(kept, distinct_names(spec.names or names), strict=True)),
        header_cells=head[header[-1]] if header else (),
        width=max(width, len(titles)) if width <= max(kept, default=0) else width,
        valued=_valued(body),
    )


def _full_rows(head: Sequence[Row], used: list[int]) -> list[int]:
    """The rows that are too wide to be a title or a note."""
    counts = {at: filled(head[at]) for at in used}
    ranked = sorted(counts.values())
    typical = ranked[len(ranked) * 3 // 4] if len(ranked) > 12 else ranked[-1]
    least = max(0.5 * typical, min(ranked[-1] if counts[used[0]] > 1 else typical, 2))
    return [at for at in used if counts[at] >= least]


def _declared_header(spec: SourceSpec, size: int) -> list[int] | None:
    if spec.header is None or spec.header is True:
        return None
    rows = (
        []
        if spec.header is False
        else spec.header
        if isinstance(spec.header, list)
        else [spec.header]
    )
    if rows and max(rows) > size:
        raise FoldwiseError(f"header: there is no row {max(rows)}.")
    return sorted(row - 1 for row in rows)


def _valued(rows: Sequence[Row]) -> list[int]:
    rows = rows[:_ROWS_JUDGED]
    width = max(map(len, rows), default=0)
    half = _COLUMNS_JUDGED // 2
    valued = []
    for at in sorted({*range(min(width, half)), *range(max(width - half, 0), width)}):
        kinds = Counter(kind_of(row[at]) for row in rows if at < len(row))
        if kinds["value"] and kinds["value"] >= kinds["word"]:
            valued.append(at)
    return valued


def _find_header(
    head: Sequence[Row], full: list[int], spec: SourceSpec, expected: Collection[str]
) -> list[int]:
    valued = _valued([head[at] for at in full[1:]])
    at = _last_heading(head, full, valued)
    row, below = head[at], [head[x] for x in full if x > at]
    if spec.header is None and _is_data(row, below, valued, expected):
        return []
    if spec.first_row and at >= spec.first_row - 1:
        return []
    above = head[at - 1] if at else ()
    names = [fold(cell) for cell in row]
    lacking = any(not name and filled(above[x : x + 1]) for x, name in enumerate(names))
    repeated = len(set(filter(None, names))) < filled(row)
    spans = filled(above) > 1 or (filled(above) == 1 and not above[0].strip())
    is_upper = spans and (repeated or (lacking and filled(above) > 1) or _are_units(above, row))
    return [at - 1, at] if is_upper else [at]


def _last_heading(head: Sequence[Row], full: list[int], valued: list[int]) -> int:
    """Titles with several cells, and upper headers, come before the row that names the columns."""
    sizes = Counter(len(head[at]) for at in full)
    chosen = full[0]
    for at, following in pairwise(full[:_ROWS_JUDGED]):
        row, after = head[at], head[following]
        narrow = len(row) < len(after) == sizes.most_common(1)[0][0] and not valued
        apart = following > at + 1 and filled(row) < filled(after)
        if (narrow and (apart or len(row) < len(after) - 1)) or (names_columns(after, valued) and list(after) != list(row)):
            chosen = following
        elif (filled(row) > 2 and not names_columns(row, valued) and 2 * filled(row) > len(after)) or (at == chosen and filled(row) >= filled(after) - 1 and len(row) >= len(after) - 1):
            break
    return chosen


def _is_data(row: Row, below: list[Row], valued: list[int], expected: Collection[str]) -> bool:
    cells = {tidy(cell) for cell in row}
    positional = {name for name in expected if name.isdigit() and int(name) < len(row)}
    if cells & (set(expected) - positional):
        return False
    if not below:
        return bool(positional) or (any(kind_of(x) == "value" for x in row) and not _is_series(row))
    others = [other for other in below if list(other) != list(row) or valued]
    worded = [at for at in range(min(len(row), _COLUMNS_JUDGED)) if at not in valued]
    recurring = sum(
        any(other[at : at + 1] == row[at : at + 1] for other in others)
        for at in worded
        if row[at].strip()
    )
    kinds = Counter(kind_of(row[at]) for at in valued if at < len(row))
    if not kinds["value"]:
        return not kinds["word"] and 2 * recurring > len(worded)
    if kinds["word"]:
        return kinds["word"] * 4 < kinds["value"] and 2 * recurring > len(worded)
    own = [row[at] for at in valued if at < len(row)]
    return not _is_series(own) or _is_series([below[0][at] for at in valued if at < len(below[0])])


def _is_series(cells: Row) -> bool:
    """Years, dates or positions, which head columns although they are values."""
    cells = [cell.strip() for cell in cells if kind_of(cell) == "value"]
    if cells and all(
        re.fullmatch(r"(19|20)\d\d", x) or (is_date(x) and not x.isdigit()) for x in cells
    ):
        return True
    numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    counts_up = len(steps) == 1 and min(steps) > 0 and (len(numbers) > 3 or numbers[0] == 0)
    return len(numbers) == len(cells) and counts_up


def _are_units(upper: Row, lower: Row) -> bool:
    """Whether the upper row already names every column, so that the lower only qualifies it."""
    names = {fold(cell) for cell in upper} - {""}
    covers = all(filled(upper[at : at + 1]) for at, cell in enumerate(lower) if cell.strip())
    return covers and len(names) == filled(upper) and all(kind_of(x) != "value" for x in upper)


def _titles(header: list[Row], body: list[Row], width: int, expected: Collection[str]) -> list[str]:
    *uppers, lowest = ([tidy(cell) for cell in row] for row in header)
    if not uppers:
        # R writes row names without a heading for them.
        unheaded = width == len(lowest) + 1 and any(filled(row[width - 1 :]) for row in body)
        firsts = [row[0] for row in body]
        unheaded &= len(set(firsts)) == len(firsts) and all(len(row) == width for row in body)
        return ["", *lowest] if unheaded else lowest
    if (
        len(uppers) == 1
        and _are_units(uppers[0], lowest)
        and not set(lowest) - set(uppers[0]) & set(expected)
    ):
        return uppers[0]
    lowest += [""] * (max(map(len, uppers)) - len(lowest))
    counts = Counter(lowest)
    spans = [_spanning(row, lowest) for row in uppers]
    return [
        name if name and counts[name] == 1 else tidy(" ".join([*(s[at] for s in spans), name]))
        for at, name in enumerate(lowest)
    ]


def _spanning(upper: list[str], lowest: list[str]) -> list[str]:
    """A merged heading is stored in its first cell only."""
    spans, current = [], ""
    for at, name in enumerate(lowest):
        own = upper[at] if at < len(upper) else ""
        spans.append(own or (current if name else ""))
        current = spans[-1] if name else ""
    return spans
