"""The stored model: everything learned, from raw cells to the user's own labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.evaluation.decision import Decision
from foldwise.intake import Intake
from foldwise.models.blend import Blend
from foldwise.schemas.errors import FoldwiseError
from foldwise.search.versions import versions
from foldwise.sources.contract import Contract
from foldwise.steps import unseen_levels
from foldwise.target import Target

_SAME_PREDICTIONS = 1e-6


@dataclass
class Predictor:
    intake: Intake
    model: Blend
    decision: Decision
    metric: str
    trained_keys: np.ndarray = field(repr=False)
    example: pd.DataFrame = field(repr=False)  # a few raw rows
    versions: dict[str, str] = field(default_factory=versions)

    def __post_init__(self) -> None:
        self._example_predictions = self._example_now()

    def __repr__(self) -> str:
        return f"<foldwise model of {self.target.column!r} ({self.target.kind})>"

    @property
    def target(self) -> Target:
        return self.intake.target

    @property
    def contract(self) -> Contract:
        return self.intake.contract

    @property
    def inputs(self) -> list[str]:
        """The columns that `predict` needs."""
        return self.intake.inputs

    @property
    def history(self) -> Any:
        """Set for a forecast, whose rows must be scored together and not in chunks."""
        return self.intake.history

    def predict(self, raw: pd.DataFrame, *, confined: bool = False) -> pd.DataFrame:
        """`prediction`, then the class probabilities or `lower` and `upper`, then `problem`.

        A cell that breaks the contract counts as missing, and `problem` says so. With
        `confined`, no file outside the model's media folder is opened.
        """
        frame, problem, _ = self.intake.read(raw, [], confined)
        return self.answers(frame, problem)

    def answers(self, frame: pd.DataFrame, problem: pd.Series) -> pd.DataFrame:
        """`predict`, for rows that `intake` has read."""
        prediction = self._predict(frame)
        columns: dict[str, Any] = self.decision.columns(prediction)
        if classes := self.target.classes:
            columns["prediction"] = pd.Series(classes).array.take(columns["prediction"])
            columns |= {f"probability_{name}": prediction[:, i] for i, name in enumerate(classes)}
        return pd.DataFrame({**columns, "problem": problem.array}, index=frame.index)

    def unseen_levels(self, frame: pd.DataFrame) -> dict[str, int]:
        """For each column that `intake` has read, the rows whose level the model never saw."""
        return unseen_levels(self.model.chains[0].steps, frame[self.intake.features])

    def labelled(
        self, raw: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
        """Which rows can be scored against a label, and their targets, predictions and weights."""
        column = self.target.column
        raw = raw if column in raw.columns else raw.assign(**{column: np.nan})
        frame, _, broken = self.intake.read(raw, [column, *filter(None, [self.intake.weight])])
        usable = self.intake.is_labelled(frame) & ~broken
        rows = self.intake.rows(frame[usable])
        return usable, rows.y, self.model.predict(rows.X, rows.offset), rows.weight

    def trained_on(self, raw: pd.DataFrame) -> np.ndarray:
        """Which rows the model was fitted on. Give the whole table, so that repeats are counted."""
        frame, _ = self.contract.apply(raw, self.intake.identity)
        return np.isin(self.intake.keys(frame), self.trained_keys)

    def check_versions(self) -> None:
        """Under other library versions, refuse to run unless the stored predictions still hold."""
        if self.versions == versions():
            return
        try:
            now = self._example_now()
            same = np.allclose(now, self._example_predictions, _SAME_PREDICTIONS, 1e-12)
        except (AttributeError, KeyError, TypeError, ValueError):
            same = False
        if not same:
            pins = " ".join(f"{name}=={v}" for name, v in self.versions.items() if name != "python")
            raise FoldwiseError(
                "This model predicts differently under the installed libraries. Use Python "
                f"{self.versions['python']} and install: {pins}"
            )

    def _predict(self, frame: pd.DataFrame) -> np.ndarray:
        X, offset = frame[self.intake.features], self.intake.offset(frame)
        if offset is None:
            return self.model.predict(X)
        return np.where(np.isnan(offset), np.nan, self.model.predict(X, np.nan_to_num(offset)))

    def _example_now(self) -> np.ndarray:
        # The example's media files may be gone by the time the model is loaded.
        media = self.intake.media.columns if self.intake.media else []
        blank = {column.name: None for column in media}
        return self._predict(self.intake.read(self.example.assign(**blank), [])[0])
