"""Which row of a source, if any, belongs to each row of the main table."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.sources import AsOfSpec, JoinSpec
from foldwise.sources.contract import shown_values
from foldwise.sources.joins.keys import Keys, Side, match_keys

_KEYS_SHOWN = 5


@dataclass(frozen=True)
class Match:
    keys: Keys
    order: np.ndarray  # the source's usable rows, from first to last
    found: np.ndarray  # for each main row, a position in `order`; -1 for none

    @property
    def positions(self) -> np.ndarray:
        return np.r_[self.order, -1][self.found]


def match_rows(main: Side, other: Side, join: JoinSpec, aside: np.ndarray) -> Match:
    """The last of the key's rows or, as of a time, the last that is not after it."""
    keys = match_keys(main, other, join.key_pairs)
    order, times = _ordered(other, join, np.flatnonzero((keys.other >= 0) & ~aside))
    candidates = pd.DataFrame({"key": keys.other[order]})
    if join.as_of:
        candidates["time"] = times[order]
    if join.aggregate is None:
        _check_unique(other, join, candidates.set_axis(order), keys.main)
    if join.as_of:
        ours = main.typed(join.as_of.time, "date" if times.dtype.kind == "M" else "number")
        wanted = pd.DataFrame({"key": keys.main, "time": ours})
        return Match(keys, order, _latest(wanted, candidates, join.as_of))
    last = np.full(max(keys.main.max(), keys.other.max()) + 2, -1)
    np.maximum.at(last, keys.other[order], np.arange(len(order)))
    return Match(keys, order, last[keys.main])


def _ordered(other: Side, join: JoinSpec, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These rows from first to last, and the time of every row of the source."""
    if join.source_time is None:
        return rows, np.arange(len(other.frame))
    times = other.typed(join.source_time, None)
    if times.dtype.kind not in "fM":
        raise FoldwiseError(
            f"joins: '{join.source_time}' of '{join.source}' must hold dates or numbers."
        )
    undated = pd.isna(times[rows])
    dated = rows[~undated][np.argsort(times[rows[~undated]], kind="stable")]
    return dated if join.as_of else np.r_[rows[undated], dated], times


def _check_unique(other: Side, join: JoinSpec, candidates: pd.DataFrame, ours: np.ndarray) -> None:
    """A repeated key matters only if some row of the main table has it."""
    again = candidates[candidates.duplicated()].drop_duplicates()
    repeated = again.index[again["key"].isin(ours)].to_numpy()
    if len(repeated):
        names = [
            *join.key_pairs.values(),
            *([join.source_time] if join.as_of and join.source_time else []),
        ]
        examples = "; ".join(shown_values(other.frame, names, repeated[:_KEYS_SHOWN]))
        raise FoldwiseError(
            f"Joining '{join.source}' would multiply rows: it has several for {len(repeated):,} "
            f"of the values of {', '.join(names)}, such as {examples}. Add a key, remove the "
            "repeats, or summarise them with `aggregate`."
        )


def _latest(wanted: pd.DataFrame, candidates: pd.DataFrame, spec: AsOfSpec) -> np.ndarray:
    left = wanted.dropna().sort_values("time")
    matches = pd.merge_asof(
        left,
        candidates.reset_index(names="at"),
        on="time",
        by="key",
        allow_exact_matches=not spec.strict,
        tolerance=_tolerance(spec.tolerance, dated=wanted["time"].dtype.kind == "M"),
    )
    found = np.full(len(wanted), -1)
    found[left.index] = matches["at"].fillna(-1).to_numpy(np.int64)
    return found


def _tolerance(stated: float | str | None, dated: bool) -> Any:
    if stated is None or (isinstance(stated, float) and stated >= 0 and not dated):
        return stated
    span = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|h|d|w)[a-z]*", str(stated), re.IGNORECASE)
    if not dated or span is None:
        raise FoldwiseError(
            f"joins: as_of.tolerance '{stated}' should be a span such as 90s, 30min, 3h, 7d or 2w "
            "for dates, and a number for numbers."
        )
    seconds = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}[span[2].lower()]
    return pd.Timedelta(seconds=float(span[1]) * seconds)
