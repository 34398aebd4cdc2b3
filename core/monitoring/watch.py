"""Gathers new rows chunk by chunk, and compares them with the training data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.monitoring.bins import MISSING, NEW
from foldwise.monitoring.drift import changes
from foldwise.monitoring.reference import Profile

# The chance of any alert at all on data from the training distribution is below this.
FALSE_ALARM_RATE = 0.001
ALERTS_TOLD = 50  # in a run's state and its event
_NEW_LEVELS_NAMED = 10


@dataclass(frozen=True)
class Findings:
    rows: int
    problem_rows: int  # those that broke the contract
    drift: pd.DataFrame  # a row for each column and prediction
    labelled_rows: int
    performance: dict[str, float]
    alerts: list[str]

    @property
    def verdict(self) -> str:
        return " ".join(self.alerts[:ALERTS_TOLD]) or "No drift found."

    def summary(self) -> dict[str, Any]:
        drifted = self.drift[self.drift["drifted"] != ""]
        return {
            "rows": self.rows,
            "problem_rows": self.problem_rows,
            "labelled_rows": self.labelled_rows,
            "drifted": drifted["column"].tolist(),
            "performance": self.performance,
            "alerts": self.alerts,
        }


class Watch:
    """The running tallies of some columns."""

    def __init__(self, profiles: dict[str, Profile]) -> None:
        self._profiles = profiles
        self._counts = {name: np.zeros(len(p.counts), int) for name, p in profiles.items()}
        self._unseen: dict[str, list[str]] = {name: [] for name in profiles}

    def add(self, frame: pd.DataFrame) -> None:
        for name, profile in self._profiles.items():
            tally = profile.bins.tally(frame[name])
            self._counts[name] += tally
            if tally[NEW]:
                unseen = {*self._unseen[name], *profile.bins.unseen(frame[name])}
                self._unseen[name] = sorted(unseen)[:_NEW_LEVELS_NAMED]

    def rows(self, min_shift: float, level: float) -> list[dict[str, Any]]:
        """`level` is the chance of a false alarm that each column may take."""
        return [self._row(name, min_shift, level) for name in self._profiles]

    def _row(self, name: str, min_shift: float, level: float) -> dict[str, Any]:
        before, now = np.array(self._profiles[name].counts), self._counts[name]
        found = changes(self._profiles[name].bins, before, now)
        drifted = {
            aspect: change.shift
            for aspect, change in found.items()
            if change.shift >= min_shift and change.p_value < level / len(found)
        }
        return {
            "column": name,
            "drifted": ", ".join(f"{aspect} {shift:.0%}" for aspect, shift in drifted.items()),
            "shift": found["values"].shift,
            "p_value": found["values"].p_value,
            "missing_before": before[MISSING] / before.sum(),
            "missing_now": now[MISSING] / max(now.sum(), 1),
            "new_level_share": now[NEW] / max(now.sum(), 1),
            "new_levels": ", ".join(self._unseen[name]),
        }
