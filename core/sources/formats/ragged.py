"""Lines with too few or too many cells, in which values may have slid into other columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.reasons import RAGGED
from foldwise.sources.cells.text import as_mask
from foldwise.sources.formats import Reading
from foldwise.sources.formats.body import Block
from foldwise.sources.formats.dialect import Dialect
from foldwise.sources.formats.layout import Layout
from foldwise.sources.formats.shapes import Row, kind_of

_ROWS_JUDGED = 50
_A_HABIT = 3


def settle_ragged(
    block: Block, layout: Layout, head: Sequence[Row], dialect: Dialect, reading: Reading
) -> Block:
    needed = max(layout.names) + 1
    long = block.widths < 0
    for at in set(range(layout.width)) - layout.names.keys():
        for row in np.flatnonzero(as_mask(block.cells.column(at).is_valid())).tolist():
            long[row] |= bool(block.cells.column(at)[row].as_py().strip())
    short = ~long & (block.widths < needed)
    if short.any() and (
        reading.spec.ragged == "pad" or _only_ends_dropped(block, short, head, needed)
    ):
        reading.note(
            "Short lines were padded with blanks.", "Las líneas cortas se completaron en blanco."
        )
        short[:] = False
    if reading.spec.ragged == "reject":
        for row in np.flatnonzero(long | short).tolist():
            text = dialect.delimiter.join(block.row(row)[: abs(block.widths[row])])
            rule = RAGGED.format(abs(block.widths[row]), needed)
            reading.malformed.append((int(block.numbers[row]), text, rule))
        return block[~(long | short)]
    if (long | short).any():
        raise _malformed(block, int((long | short).argmax()), needed, dialect)
    return block


def _only_ends_dropped(block: Block, short: np.ndarray, head: Sequence[Row], needed: int) -> bool:
    """Whether the short lines merely leave out their trailing blanks, as some programs do."""
    if any(row and not row[-1] and len(row) > 1 for row in head):
        return False  # this program writes its trailing blanks
    complete = [row for row in head if len(row) >= needed][:_ROWS_JUDGED]
    for at in np.flatnonzero(short)[:_ROWS_JUDGED]:
        last = block.widths[at] - 1
        kind = kind_of(block.row(at)[last])
        own, following = (Counter(kind_of(row[x]) for row in complete) for x in (last, last + 1))
        if not own[kind] or (following[kind] and short.sum() < _A_HABIT):
            return False
    return True


def _malformed(block: Block, at: int, needed: int, dialect: Dialect) -> FoldwiseError:
    found = abs(block.widths[at])
    start = f"row {block.numbers[at]} has {found} cells, but the table has {needed} columns"
    if found >= needed:
        return FoldwiseError(
            f"{start}. A cell may hold a {dialect.delimiter!r} without quotes. Mend it, set "
            "delimiter or header if they were misjudged, or set ragged: reject to set such rows "
            "aside."
        )
    doubled = 2 * dialect.quote
    repair = f"replace: {{'{doubled}': '{dialect.delimiter}'}}"
    return FoldwiseError(
        f"{start}, so a separator may be missing and values shifted. Repair the text with replace "
        f"(such as {repair}), or set ragged: pad if only the last cells are absent, ragged: reject "
        "to set such rows aside, or last_row if the data ends before it."
    )
