"""Which character separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from foldwise.sources.cells.numbers import read_number
from foldwise.sources.limits import MAX_CELL_BYTES

NAMES = {
    "\t": ("tabs", "tabuladores"),
    ";": ("semicolons", "punto y coma"),
    "|": ("bars", "barras"),
    ",": ("commas", "comas"),
    " ": ("white space", "espacios"),
}
_ROWS_JUDGED = 100

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    padded: bool = False  # a space stands between the delimiter and the opening quote

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded or self.delimiter == " ",
            strict=strict,
        )


def find_dialect(lines: list[str], delimiter: str | None, quote: str) -> Dialect:
    if delimiter is None and (stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        delimiter = stated[1]
    delimiter = delimiter or _find_delimiter(lines, quote)
    opening = f"{re.escape(delimiter)} +{re.escape(quote)}"
    text = "".join(lines[:_ROWS_JUDGED])
    padded = bool(quote) and len(re.findall(opening, text)) > text.count(delimiter + quote)
    return Dialect(delimiter, quote, padded)


def _find_delimiter(lines: list[str], quote: str) -> str:
    """The one that gives most rows the same width. In a tie, the one that is rarer within cells."""
    filled = [line for line in lines if line.strip()]
    scores = {sign: _regularity(filled, Dialect(sign, quote, padded=True)) for sign in NAMES}
    best = max(scores, key=scores.__getitem__)
    lone_header = best == "," and filled and "," not in filled[0]
    one_column = lone_header and all(read_number(x) or "," not in x for x in filled[1:_ROWS_JUDGED])
    # A delimiter that the file does not use leaves it as one column.
    return best if scores[best] and not one_column else "\x1f"


def _regularity(lines: list[str], dialect: Dialect) -> float:
    try:
        rows = list(islice(dialect.rows(lines), _ROWS_JUDGED))
    except csv.Error:
        return 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if 2 * widths.total() < min(len(rows), 2 * len(rows) - 8):
        return 0.0
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    if dialect.delimiter == " ":
        # Any words have spaces between them; a table also has a column of numbers.
        body = [row for row in rows[1:] if len(row) == width] or rows
        columns = list(zip(*body, strict=False))[:50]
        numeric = any(
            2 * sum(bool(read_number(c)) for c in column) > len(body) for column in columns
        )
        split_by_others = any(re.search(r"[;|]|,\D|\D,", cell) for cell in body[0][:50])
        if not numeric or split_by_others or (len(rows[0]) == 1 and width == 2):
            return 0.0
    # Ragged rows still count for something, so that they end in a message and not in one column.
    return (count + widths.total()) / len(rows)
