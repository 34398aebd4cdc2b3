"""Which character separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from foldwise.sources.cells.numbers import read_number
from foldwise.sources.limits import MAX_CELL_BYTES

NO_DELIMITER = "\x1f"  # a sign that no file uses leaves it as one column
NAMES = {
    "\t": ("tab-separated", "separado por tabuladores"),
    ";": ("semicolon-separated", "separado por punto y coma"),
    "|": ("bar-separated", "separado por barras"),
    ",": ("comma-separated", "separado por comas"),
    " ": ("space-separated", "separado por espacios"),
    NO_DELIMITER: ("one column", "una columna"),
}
_ROWS_JUDGED = 100
_MOST_TITLES = 4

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
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    rows = {sign: _split(lines, Dialect(sign, quote, padded=True)) for sign in "\t;|, "}
    scores = {sign: _regularity(found) for sign, found in rows.items()}
    best = max("\t;|,", key=scores.__getitem__)
    # Words have spaces between them in any file, so white space has to be clearly better.
    aligned = re.search(r"\d {2,}[-\d]", lines[-1] if lines else "")
    margin = 0 if aligned or best == "," else 0.5
    if scores[" "] >= max(scores[best] + margin, 1) and _is_spaced_table(rows[" "]):
        return " "
    decimal_commas = best == "," and all(len(row) == 1 for row in rows[","][:1])
    decimal_commas &= all("," not in line or read_number(line) is not None for line in lines)
    return best if scores[best] and not decimal_commas else NO_DELIMITER


def _split(lines: list[str], dialect: Dialect) -> list[list[str]]:
    try:
        return list(islice(dialect.rows(lines), _ROWS_JUDGED))
    except csv.Error:
        return []


def _regularity(rows: list[list[str]]) -> float:
    """From 0 to 2. Ragged rows count for half, so that they end in a message, not one column."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or widths.total() < min(len(rows) / 2, len(rows) - _MOST_TITLES):
        return 0.0
    return (widths.most_common(1)[0][1] + widths.total()) / len(rows)


def _is_spaced_table(rows: list[list[str]]) -> bool:
    """It has a column of numbers, and no other delimiter at work."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    body = [row[:50] for row in rows[1:] if len(row) == width] or rows
    numbers = (sum(bool(read_number(x)) for x in column) for column in zip(*body, strict=False))
    delimited = any(re.search(r"[;|]|,\D|\D,|,.*,", x) and " " not in x for x in body[0])
    one_column = len(rows[0]) == 1 and width == 2
    return any(2 * count > len(body) for count in numbers) and not delimited and not one_column
