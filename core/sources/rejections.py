"""The account of rows and cells that break the contract, and what becomes of them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.reasons import REQUIRED
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import Policy
from foldwise.sources.contract import Breach, shown_values
from foldwise.sources.source import REJECTED_COLUMNS, Table, no_rejections

_DEFAULT_SHARE = 0.2
_ALWAYS_TOLERATED = 5
_MOST_RULES_SHOWN = 10


def policy_for(breach: Breach, recipe: Recipe) -> Policy:
    spec = recipe.columns.get(breach.columns[0]) if len(breach.columns) == 1 else None
    policy = (spec and spec.on_invalid) or recipe.contract.on_invalid
    return "reject" if policy == "blank" and breach.rule == REQUIRED else policy


def any_of(breaches: Iterable[Breach], size: int) -> np.ndarray:
    rows = np.zeros(size, bool)
    for breach in breaches:
        rows |= breach.rows
    return rows


def listing(table: Table, breaches: Iterable[Breach]) -> pd.DataFrame:
    """A line for each breach, in the table's order."""
    parts = []
    for breach in breaches:
        rows = np.flatnonzero(breach.rows)
        sources, numbers = table.places(breach.columns[0], rows)
        values = shown_values(table.frame, breach.columns, rows)
        cells = (sources, numbers, ", ".join(breach.columns), values, breach.rule)
        parts.append(pd.DataFrame(dict(zip(REJECTED_COLUMNS, cells, strict=True)), index=rows))
    return stacked(parts, in_order=True)


def stacked(parts: Iterable[pd.DataFrame], in_order: bool = False) -> pd.DataFrame:
    lines = pd.concat([part for part in parts if len(part)] or [no_rejections()])
    return (lines.sort_index(kind="stable") if in_order else lines).reset_index(drop=True)


def stop_if_too_many(table: Table, breaches: Sequence[Breach], recipe: Recipe) -> None:
    if fatal := [breach for breach in breaches if policy_for(breach, recipe) == "stop"]:
        raise FoldwiseError(
            f"The data breaks the contract, and on_invalid is 'stop':\n{summary(table, fatal)}"
        )
    malformed = len(table.main.malformed)
    size = len(table.frame) + malformed
    broken = int(any_of(breaches, len(table.frame)).sum()) + malformed
    stated = recipe.contract.max_invalid
    share = _DEFAULT_SHARE if stated is None else stated
    if broken > share * size and (stated is not None or broken > _ALWAYS_TOLERATED):
        lines = summary(table, breaches) + (f"\n  {malformed:,} malformed" if malformed else "")
        raise FoldwiseError(
            f"{broken:,} of {size:,} rows break the contract, more than contract.max_invalid "
            f"({share:g}) allows:\n{lines}\nMend the data, declare the values that mean missing "
            "(columns.NAME.missing) or the column's type, or raise contract.max_invalid."
        )


def summary(table: Table, breaches: Sequence[Breach]) -> str:
    lines = []
    for breach in sorted(breaches, key=lambda b: -b.rows.sum())[:_MOST_RULES_SHOWN]:
        first = breach._replace(rows=np.arange(len(breach.rows)) == breach.rows.argmax())
        source, row, column, value, rule = listing(table, [first]).iloc[0]
        example = f"first '{value[:40]}' in row {row} of {source}"
        lines.append(f"  {column}: {breach.rows.sum():,} × {rule}; {example}")
    if more := len(breaches) - len(lines):
        lines.append(f"  ... and {more} more rules")
    return "\n".join(lines)
