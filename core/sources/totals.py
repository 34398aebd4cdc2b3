"""Finding the total rows that published tables keep among their data."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from foldwise.sources.inference.learned import Learned

_LABEL = re.compile(r"(sub|grand |gran )?total(es|s)?\b|suma?$", re.IGNORECASE)
_BARE_LABEL = re.compile(r"(grand |gran )?total(es|s)?( general)?:?", re.IGNORECASE)
_FEWEST_PARTS = 4
_MOST_COLUMNS = 30


def total_rows(learned: Mapping[str, Learned], size: int) -> np.ndarray:
    """Rows that add up the others. A level called Total with data of its own is not one."""
    columns = [x.typed.values for x in learned.values() if x.form.type == "number"][:_MOST_COLUMNS]
    totals = np.zeros(size, bool)
    if size <= _FEWEST_PARTS or not columns:
        return totals
    for rows, bare in _labelled(learned):
        closing = bare and rows.tolist() == [size - 1]
        if closing or (len(rows) * _FEWEST_PARTS <= size and _sums(columns, rows) >= 1):
            totals[rows] = True
    for row in (0, size - 1):
        totals[row] |= _sums(columns, np.array([row])) >= max(2, len(columns) / 2)
    return totals


def _labelled(learned: Mapping[str, Learned]) -> Iterator[tuple[np.ndarray, bool]]:
    for column in learned.values():
        values = column.typed.values
        if column.form.type == "category":
            for at, level in enumerate(column.form.levels):
                if _LABEL.match(level):
                    yield np.flatnonzero(values.codes == at), bool(_BARE_LABEL.fullmatch(level))
        elif column.form.type == "id" and _LABEL.match(str(values[-1])):
            yield np.array([len(values) - 1]), bool(_BARE_LABEL.fullmatch(values[-1]))


@np.errstate(over="ignore", invalid="ignore")
def _sums(columns: list[np.ndarray], rows: np.ndarray) -> int:
    """In how many columns these rows add up to the same as all the others."""
    count = 0
    for values in columns:
        own = np.nansum(values[rows])
        if own > 0 and own >= np.fmax.reduce(values[:1000]):
            rest = np.nansum(values) - own
            spread_out = np.count_nonzero(values > 0) >= _FEWEST_PARTS * len(rows)
            count += bool(
                spread_out and np.isclose(own, rest, rtol=1e-4 if len(rows) > 1 else 1e-6)
            )
    return count
