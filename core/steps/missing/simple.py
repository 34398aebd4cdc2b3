"""One value for a column's gaps, overall or within groups."""

from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.steps.columns import Columns, is_category, is_number, observed
from foldwise.steps.levels import Levels, count_levels
from foldwise.steps.missing.imputer import Imputer
from foldwise.steps.summaries import median_of

_ROWS_IN_A_LARGE_GROUP = 300


def mode_of(values: Any) -> Any:
    """The most frequent value, the first in order among equals."""
    if is_category(values):
        counts = count_levels(values, blank=False)
        return max(counts, key=counts.__getitem__, default=None)
    found, rows = np.unique(observed(values), return_counts=True)
    return float(found[rows.argmax()]) if len(found) else 0.0


class Groups:
    """The combinations of some columns' values that occur in the training rows."""

    def __init__(self, columns: Columns, by: list[str]) -> None:
        self.levels = {
            name: Levels(count_levels(pd.Categorical(columns.data[name]))) for name in by
        }
        self.keys = pd.Index(np.sort(pd.unique(self._keys(columns))))

    def locate(self, columns: Columns) -> np.ndarray:
        """Each row's group, or -1."""
        return self.keys.get_indexer(self._keys(columns))

    def _keys(self, columns: Columns) -> np.ndarray:
        keys = np.zeros(len(columns), np.int64)
        for name, levels in self.levels.items():
            keys = keys * (levels.size + 1) + levels.locate(pd.Categorical(columns.data[name]))
        return keys


class _Statistic(Imputer):
    def __init__(self, by: list[str] | None = None) -> None:
        self.by = by

    @property
    def one_value(self) -> bool:  # type: ignore[override]
        return not self.by

    def takes(self, values: Any) -> bool:
        return is_number(values)

    def overall(self, values: Any) -> Any:
        raise NotImplementedError

    def within(self, values: pd.Series, groups: pd.Categorical) -> pd.Series:
        raise NotImplementedError

    def fit(self, columns: Columns, names: list[str]) -> Self:
        self.overall_ = {name: self.overall(columns.data[name]) for name in names}
        if self.by:
            self.groups_ = Groups(columns, self.by)
            # As a Categorical, so that pandas does not work the groups out again for each column.
            places = range(len(self.groups_.keys))
            groups = pd.Categorical.from_codes(self.groups_.locate(columns), places)
            self.within_ = {name: self._table(columns.data[name], name, groups) for name in names}
        return self

    def _table(self, values: Any, name: str, groups: pd.Categorical) -> np.ndarray:
        """A value for each group. Groups without one, and new groups (last), get the overall."""
        kind = float if is_number(values) else object
        table = np.full(len(self.groups_.keys) + 1, self.overall_[name], kind)
        found = self.within(pd.Series(values, copy=False), groups).dropna()
        table[np.asarray(found.index, int)] = found.to_numpy()
        return table

    def fill(self, columns: Columns, gaps: dict[str, np.ndarray]) -> dict[str, Any]:
        if not self.by:
            return {name: self.overall_[name] for name in gaps}
        keys = Columns({name: columns.data[name] for name in self.by}, len(columns))
        groups = {
            n: self.groups_.locate(keys.take(np.flatnonzero(rows))) for n, rows in gaps.items()
        }
        return {name: self.within_[name][groups[name]] for name in gaps}

    def learned(self) -> pd.DataFrame:
        table = pd.DataFrame({"column": list(self.overall_), "fill": list(self.overall_.values())})
        return table.assign(within=", ".join(self.by)) if self.by else table


class Mean(_Statistic):
    def overall(self, values: np.ndarray) -> float:
        values = observed(values)
        return float(values.mean()) if len(values) else 0.0

    def within(self, values: pd.Series, groups: pd.Categorical) -> pd.Series:
        return values.groupby(groups, sort=False).mean()


class Median(_Statistic):
    def overall(self, values: np.ndarray) -> float:
        return median_of(values)

    def within(self, values: pd.Series, groups: pd.Categorical) -> pd.Series:
        if len(groups.categories) > len(values) / _ROWS_IN_A_LARGE_GROUP:
            return values.groupby(groups, sort=False).median()
        # A few large groups are quicker one by one.
        order = np.argsort(groups.codes, kind="stable")
        parts = np.split(values.to_numpy().take(order), np.bincount(groups.codes).cumsum()[:-1])
        return pd.Series([median_of(part, np.nan) for part in parts])


class Mode(_Statistic):
    def takes(self, values: Any) -> bool:
        return is_number(values) or is_category(values)

    def overall(self, values: Any) -> Any:
        return mode_of(values)

    def within(self, values: pd.Series, groups: pd.Categorical) -> pd.Series:
        if is_category(values.array):
            values = values.cat.set_categories(list(count_levels(values.array, blank=False)))
        pairs = pd.DataFrame({"group": groups, "value": values})
        rows = pairs.groupby(["group", "value"], observed=True).size()
        ranked = rows.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
        return ranked.drop_duplicates("group").set_index("group")["value"]


class Constant(Imputer):
    """A number fills numbers. A word fills categories, and numbers then get 0."""

    one_value = True

    def __init__(self, value: float | str = 0.0) -> None:
        self.value = value

    def takes(self, values: Any) -> bool:
        return is_number(values) or (is_category(values) and isinstance(self.value, str))

    def fit(self, columns: Columns, names: list[str]) -> Self:
        number = 0.0 if isinstance(self.value, str) else self.value
        self.fills_ = {n: number if is_number(columns.data[n]) else self.value for n in names}
        return self

    def fill(self, columns: Columns, gaps: dict[str, np.ndarray]) -> dict[str, Any]:
        return {name: self.fills_[name] for name in gaps}

    def learned(self) -> pd.DataFrame:
        return pd.DataFrame({"column": list(self.fills_), "fill": list(self.fills_.values())})
