"""The categories' shapes, and what follows from them."""

import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.steps.columns import Columns
from foldwise.steps.encoding.defaults import is_dirty
from foldwise.steps.encoding.indicators import MOST_DENSE_LEVELS
from foldwise.steps.levels import count_levels
from foldwise.steps.preparation import Diagnosis
from foldwise.steps.wording import quoted


def diagnose_categories(columns: Columns, asked: dict[str, list[str]]) -> Diagnosis:
    """`asked` holds the methods that the recipe names for each column."""
    rows, notices = [], []
    for name, values in columns.categories().items():
        counts = count_levels(values)
        dirty, blank = is_dirty(counts), counts.pop(None, 0)
        rows.append((name, len(counts), min(counts.values(), default=0), blank, dirty))
        if "ordinal" in asked[name] and not values.ordered and len(counts) > 2:
            notices.append(_sorted_notice(name, list(counts)))
    if not rows:
        return Diagnosis()
    many = [row for row in rows if not asked[row[0]] and row[1] + bool(row[3]) > MOST_DENSE_LEVELS]
    if names := quoted(row[0] for row in many if not row[-1]):
        notices.append(
            Notice(
                f"Too many levels for a feature each, so coded by mean target: {names}.",
                f"Demasiados niveles para una variable cada uno; se usa su media: {names}.",
            )
        )
    if names := quoted(row[0] for row in many if row[-1]):
        notices.append(
            Notice(
                f"Freely typed values, so compared by spelling: {names}.",
                f"Valores escritos libremente, que se comparan por su grafía: {names}.",
            )
        )
    table = pd.DataFrame(rows, columns=["column", "levels", "rarest", "blank", "dirty"])
    return Diagnosis(notices, {"categories": table})


def _sorted_notice(name: str, levels: list[str]) -> Notice:
    order = quoted(levels)
    return Notice(
        f"'{name}' has no declared levels, so its ordinal codes follow sorted order: {order}.",
        f"'{name}' no declara niveles, así que sus códigos siguen el orden alfabético: {order}.",
    )
