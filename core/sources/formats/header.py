"""Finding the rows that name a table's columns, among its titles and its data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from foldwise.sources.cells.dates import is_date
from foldwise.sources.cells.numbers import read_number
from foldwise.sources.cells.text import fold, tidy
from foldwise.sources.formats.shapes import (
    Row,
    cell_at,
    filled,
    judged_columns,
    kind_of,
    kinds,
    names_columns,
    valued_columns,
)

_ROWS_JUDGED = 40
_BRACKETED = re.compile(r"[(\[].*[)\]]|%")


class Top:
    """The first rows of a file, blank ones included. Positions count from 0."""

    def __init__(self, rows: Sequence[Row], expected: frozenset[str]) -> None:
        self.rows, self.expected = rows, expected
        self.full = _full_rows(rows)
        self.valued = valued_columns([rows[at] for at in self.full[1:_ROWS_JUDGED][-20:]])

    def header(self, required: bool) -> list[int]:
        """No row, the row of names, or an upper and a lower row that make the names together."""
        at = self._names_row()
        if not required and self._is_data(at):
            return []
        return [at - 1, at] if at and _qualifies(self.rows[at - 1], self.rows[at]) else [at]

    def has_units(self, at: int) -> bool:
        """Whether this row, just under the header, holds units or labels rather than data."""
        row = self.rows[at] if at < len(self.rows) else []
        found = kinds(row, self.valued)
        if found["value"] or not any(cell_at(row, x) for x in self.valued):
            return False
        others = [x for x in judged_columns(len(row)) if x not in self.valued]
        bare = bool(others) and kinds(row, others)["blank"] == len(others)
        words = {cell_at(row, x) for x in self.valued if kind_of(cell_at(row, x)) == "word"}
        if any(map(_BRACKETED.fullmatch, words)) or (bare and words):
            return True
        return len(words) >= (2 if not others else 3) and not self._recurring(at, others)

    def _names_row(self) -> int:
        candidates = self.full[:_ROWS_JUDGED]
        width = Counter(len(self.rows[at]) for at in self.full).most_common(1)[0][0]
        chosen = candidates[0]
        for count, at in enumerate(candidates[1:], 1):
            row = self.rows[at]
            if self._named(chosen) or (self.valued and not names_columns(row, self.valued)):
                continue
            leads = all(self._leads_to(earlier, at, width) for earlier in candidates[:count])
            if self._named(at) if self.valued and not leads else leads:
                chosen = at
        return chosen

    def _named(self, at: int) -> bool:
        """Whether the row has a name that the recipe mentions."""
        return any(tidy(x) in self.expected and not x.isdigit() for x in self.rows[at])

    def _leads_to(self, earlier: int, at: int, width: int) -> bool:
        """Whether an earlier row is a title or an upper header, given a header at `at`."""
        row, names = self.rows[earlier], self.rows[at]
        if row[0].lstrip().startswith("# ") or row[0].rstrip().endswith(":"):
            return True
        apart = not all(map(filled, self.rows[earlier:at]))
        if not self.valued:
            return len(row) < width - 1 or (apart and filled(row) < filled(names))
        if filled(row) < filled(names) - 1 or len(row) < min(width, len(names)):
            return True
        if not names_columns(row, self.valued):
            return filled(row) < filled(names) or (earlier == at - 1 and _repeats(row))
        # A header may lack its first name, that of an index; an upper header has gaps further on.
        if filled(row[1:]) < filled(names[1:]) or (apart and filled(row) < filled(names)):
            return True
        return _repeats(row) and len(self.valued) > 1

    def _is_data(self, at: int) -> bool:
        row = self.rows[at]
        below = [self.rows[x] for x in self.full if x > at]
        if self._named(at):
            return False
        if not below:
            return any(map(str.isdigit, self.expected)) or "value" in map(kind_of, row)
        worded = [x for x in judged_columns(len(row)) if x not in self.valued]
        found = kinds(row, self.valued)
        if not found["value"]:
            return not found["word"] and 2 * self._recurring(at, worded) > len(worded)
        own, following = ([cell_at(x, v) for v in self.valued] for x in (row, below[0]))
        if found["word"]:
            return found["value"] > found["word"] and not (_is_series(own) or _rises(own))
        return not _is_series(own) or _is_series(following)

    def _recurring(self, at: int, positions: list[int]) -> int:
        """How many of a row's cells come again below it, as levels do and names do not."""
        row = self.rows[at]
        below = [self.rows[x] for x in self.full if x > at]
        # Files that were pasted together repeat their header, but not often and not at once.
        if len(row) > 1 and row not in below[:1] and 10 * below.count(row) <= max(len(below), 10):
            below = [other for other in below if other != row]
        cells = {x: cell_at(row, x) for x in positions if cell_at(row, x)}
        return sum(any(cell_at(other, x) == cell for other in below) for x, cell in cells.items())


def _full_rows(rows: Sequence[Row]) -> list[int]:
    """The rows that are too wide to be a title or a note."""
    counts = {at: count for at, count in enumerate(map(filled, rows)) if count}
    ranked = sorted(counts.values())
    typical = ranked[len(ranked) * 3 // 4] if len(ranked) > 12 else ranked[-1]
    least = max(typical / 2, min(ranked[-1], 2))
    full = [at for at, count in counts.items() if count >= least]
    # Two columns, one of them an index without a name, have a header of one cell.
    above = rows[full[0] - 1] if full[0] else []
    unnamed_index = ranked[-1] == 2 and len(above) == 2 and filled(above) == filled(above[1:]) == 1
    return [full[0] - 1, *full] if unnamed_index else full


def _repeats(row: Row) -> bool:
    return len({fold(cell) for cell in row} - {""}) < filled(row)


def _qualifies(upper: Row, names: Row) -> bool:
    """Whether the row above is needed to tell the columns apart."""
    lacking = any(not cell.strip() and cell_at(upper, at) for at, cell in enumerate(names))
    if filled(upper) == 1:
        return not upper[0].strip() and _repeats(names)
    return filled(upper) > 1 and (lacking or _repeats(names))


def _rises(row: Row) -> bool:
    """Wavelengths or doses, say, that head columns."""
    values = [number.point for number in map(read_number, row) if number]
    return not any(earlier >= later for earlier, later in pairwise(values))


def _is_series(row: Row) -> bool:
    """Years, dates or positions, which head columns although they are values."""
    cells = [cell.strip() for cell in row if kind_of(cell) == "value"]
    years = all(re.fullmatch(r"(19|20)\d\d", x) or (is_date(x) and not x.isdigit()) for x in cells)
    numbers = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    counts_up = len(steps) == 1 and min(steps) > 0 and (len(numbers) > 3 or numbers[0] == 0)
    return bool(cells) and (years or (len(numbers) == len(cells) and counts_up))
