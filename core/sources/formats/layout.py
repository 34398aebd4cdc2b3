"""Where a table's data starts, and what its columns are called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.cells.text import tidy
from foldwise.sources.formats import Reading
from foldwise.sources.formats.frames import distinct_names
from foldwise.sources.formats.header import Top
from foldwise.sources.formats.shapes import Row, cell_at, filled, valued_columns
from foldwise.sources.limits import check_columns

HEAD_ROWS = 500


@dataclass(frozen=True)
class Layout:
    first_row: int  # counted from 1
    names: dict[int, str]  # by position; empty columns without a name are left out
    header_cells: Row
    width: int  # cells in a complete row
    valued: list[int]  # positions of the columns of numbers or dates


def find_layout(head: Sequence[Row], reading: Reading) -> Layout:
    """`head` is the first rows of the file, blank ones included."""
    spec = reading.spec
    head = head[: spec.last_row]
    if not any(map(filled, head)):
        raise FoldwiseError("it is empty.")
    check_columns(max(map(len, head)))
    top = Top(head, reading.expected)
    header = _header(top, spec)
    start = header[-1] + 1 if header else top.full[0]
    if spec.first_row:
        start = spec.first_row - 1
    elif header and top.has_units(start):
        start += 1
        reading.note(f"Skipped as units: row {start}.", f"Omitida como unidades: fila {start}.")
    _note_header(header, reading)

    body = [row for row in head[start:] if filled(row)]
    widths = Counter(len(head[at]) for at in top.full if at >= start)
    width = widths.most_common(1)[0][0] if widths else 0
    titles = _titles([head[at] for at in header], body, width)
    names = _names(titles + [""] * (width - len(titles)), body, spec)
    return Layout(
        first_row=start + 1,
        names=names,
        header_cells=head[header[-1]] if header else (),
        width=max(width, max(names) + 1),
        valued=valued_columns(body[:20]),
    )


def _header(top: Top, spec: SourceSpec) -> list[int]:
    if spec.header is False:
        return []
    if spec.header is None or spec.header is True:
        found = top.header(required=spec.header is True)
        return [at for at in found if not spec.first_row or at < spec.first_row - 1]
    rows = spec.header if isinstance(spec.header, list) else [spec.header]
    if max(rows) > len(top.rows) or not filled(top.rows[max(rows) - 1]):
        raise FoldwiseError(f"header: row {max(rows)} has no names in it.")
    return sorted(row - 1 for row in rows)


def _note_header(header: list[int], reading: Reading) -> None:
    numbers = " + ".join(str(at + 1) for at in header)
    if not header:
        reading.note(
            "There is no header, so columns are named by position from 0.",
            "No hay cabecera: las columnas se nombran por su posición desde 0.",
        )
    elif header != [0]:
        reading.note(f"Header: row {numbers}.", f"Cabecera: fila {numbers}.")


def _names(titles: list[str], body: list[Row], spec: SourceSpec) -> dict[int, str]:
    names = {
        at: name
        for at, name in enumerate(distinct_names(titles))
        if titles[at] or any(cell_at(row, at) for row in body)
    }
    if not names:
        raise FoldwiseError("it is empty from first_row on.")
    if spec.names is None:
        return names
    if len(spec.names) != len(names):
        raise FoldwiseError(f"names lists {len(spec.names)} columns, but there are {len(names)}.")
    return dict(zip(names, distinct_names(spec.names), strict=True))


def _titles(header: list[Row], body: list[Row], width: int) -> list[str]:
    if not header:
        used = (at for at in reversed(range(width)) if any(cell_at(row, at) for row in body))
        return [str(at) for at in range(next(used, -1) + 1)]
    *uppers, lowest = ([tidy(cell) for cell in row] for row in header)
    if not uppers:
        return ["", *lowest] if _has_row_names(lowest, body) else lowest
    lowest += [""] * (max(map(len, uppers)) - len(lowest))
    counts = Counter(lowest)
    spans = [_spanning(row, lowest) for row in uppers]
    return [
        name if name and counts[name] == 1 else tidy(" ".join([*(s[at] for s in spans), name]))
        for at, name in enumerate(lowest)
    ]


def _has_row_names(names: Row, body: list[Row]) -> bool:
    """R writes a first column of row names without a heading for it."""
    wider = all(len(row) == len(names) + 1 for row in body)
    distinct = len({row[0] for row in body}) == len(body)
    return wider and distinct and any(row[-1].strip() for row in body)


def _spanning(upper: list[str], lowest: list[str]) -> list[str]:
    """A merged heading is stored in its first cell only."""
    spans, current = [], ""
    for at, name in enumerate(lowest):
        spans.append(cell_at(upper, at) or (current if name else ""))
        current = spans[-1] if name else ""
    return spans
