"""Typing a table's columns together, with every failure reported at once."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.schemas.section import Label
from foldwise.sources.cells.text import as_text, distinct, fold, is_number, tidy
from foldwise.sources.habits import Habit, habits_of
from foldwise.sources.inference.column import learn_column
from foldwise.sources.inference.learned import Learned

_ROWS_WORTH_THREADS = 50_000
_MOST_ERRORS_SHOWN = 8
_MOST_LABELS = 1000
_NOTHING_STATED = ColumnSpec()


def column_spec(recipe: Recipe, column: str, source: str) -> ColumnSpec:
    """A column's settings, with the missing codes of its source added."""
    spec = recipe.columns.get(column, _NOTHING_STATED)
    shared = recipe.sources[source].missing if source in recipe.sources else []
    return spec.model_copy(update={"missing": [*spec.missing, *shared]}) if shared else spec


def learn_columns(
    frame: pd.DataFrame, specs: Mapping[str, ColumnSpec], levels_only: Collection[str] = ()
) -> tuple[dict[str, Learned], dict[str, FoldwiseError]]:
    """The columns that could be read, and the reason for each that could not."""
    habits = habits_of(frame)
    columns = {name: frame[name] for name in specs}

    def learn(name: str) -> Learned | FoldwiseError:
        habit = habits.get(name, Habit())
        try:
            return learn_column(
                name, columns[name], specs[name], habit, levels_only=name in levels_only
            )
        except FoldwiseError as error:
            return error

    # Arrow and NumPy release the interpreter's lock, so long columns are read side by side.
    threads = min(os.cpu_count() or 1, 4)
    with ThreadPoolExecutor(threads) as pool:
        spread = pool.map if len(frame) >= _ROWS_WORTH_THREADS else map
        results = dict(zip(specs, spread(learn, specs), strict=True))
    learned = {name: x for name, x in results.items() if isinstance(x, Learned)}
    return learned, {name: x for name, x in results.items() if isinstance(x, FoldwiseError)}


def raise_together(errors: Sequence[FoldwiseError]) -> None:
    if errors:
        lines = [str(error) for error in errors[:_MOST_ERRORS_SHOWN]]
        if more := len(errors) - len(lines):
            lines.append(f"... and {more} more. `decimal` and `day_first` also work on a source.")
        raise FoldwiseError("\n".join(lines))


def own_labels(cells: pd.Series, learned: Learned) -> dict[Any, Label]:
    """Each typed value as the user had it, so that predictions can be given in those terms."""
    form, values = learned.form, learned.typed.values
    if form.type == "number":
        numbers = pd.unique(values[pd.notna(values)])[: _MOST_LABELS + 1].tolist()
        whole = cells.dtype.kind != "f" and all(number.is_integer() for number in numbers)
        whole |= cells.hasnans and all(number.is_integer() for number in numbers)
        return {x: int(x) if whole else x for x in numbers} if len(numbers) <= _MOST_LABELS else {}
    if form.type not in ("category", "boolean"):
        return {}
    pairs = pd.DataFrame({"typed": values, "cell": distinct(as_text(cells))[0]}).dropna()
    counts = pairs.groupby(["typed", "cell"], observed=True)["cell"].transform("size")
    usual = pairs.loc[counts.sort_values(ascending=False, kind="stable").index]
    usual = usual.drop_duplicates("typed")
    found = dict(zip(usual["typed"], cells.iloc[usual.index].tolist(), strict=True))
    if form.type == "boolean":
        return {value: _own_boolean(value, cell) for value, cell in found.items()}
    if all(level.lstrip("-").isdecimal() and str(int(level)) == level for level in form.levels):
        return {level: int(level) for level in form.levels}
    native = {level: x for level, x in found.items() if is_number(x) or isinstance(x, bool)}
    return {level: native.get(level, level) for level in form.levels}


def _own_boolean(value: float, cell: Any) -> Label:
    if not isinstance(cell, str):
        return cell
    word = fold(cell)
    return bool(value) if word in ("true", "false") else int(word) if word in "01" else tidy(cell)
