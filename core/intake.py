"""From raw cells to the rows that a model takes, exactly as in training."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.rows import Rows
from foldwise.search.splits import row_keys
from foldwise.sources.contract import Contract
from foldwise.target import Target

if TYPE_CHECKING:
    from foldwise.features.history import History
    from foldwise.features.media import Media


@dataclass(frozen=True)
class Intake:
    contract: Contract
    target: Target
    codes: dict[Any, int]  # each typed value of a class target, and its class
    features: list[str]
    weight: str | None
    identity: list[str]  # the id column, or else the columns whose content tells rows apart
    media: "Media | None" = None
    history: "History | None" = None

    @property
    def inputs(self) -> list[str]:
        """The raw columns that scoring needs."""
        added = set(self.history.added) if self.history else set()
        needed = [name for name in self.features if name not in added]
        needed += self.history.inputs if self.history else []
        return list(dict.fromkeys([*needed, *filter(None, [self.target.exposure])]))

    def read(
        self, raw: pd.DataFrame, also: list[str], confined: bool = False
    ) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
        """The typed frame, each row's problem, and which rows broke the contract.

        The columns in `also` are read where `raw` has them.
        """
        optional = [*also, *(self.history.optional if self.history else [])]
        present = [name for name in optional if name in raw.columns]
        frame, problem = self.contract.apply(raw, list(dict.fromkeys([*self.inputs, *present])))
        if exposure := self.target.exposure:
            unusable = ~(frame[exposure] > 0)
            frame[exposure] = frame[exposure].mask(unusable)
            problem = problem.mask(unusable & problem.isna(), f"{exposure} must be above zero")
        broken = problem.notna().to_numpy()
        if self.media:
            frame, lacking = self.media.open(frame, confined=confined)
            problem = problem.where(problem.notna(), lacking.array)
        if self.history:
            frame, lacking = self.history.extend(frame)
            problem = problem.where(problem.notna(), lacking.array)
        return frame, problem, broken

    def offset(self, frame: pd.DataFrame) -> np.ndarray | None:
        exposure = self.target.exposure
        return None if exposure is None else np.log(frame[exposure].to_numpy(float))

    def outcomes(self, frame: pd.DataFrame) -> np.ndarray:
        """The target as numbers; NaN where it is blank or a class that training lacked."""
        values = frame[self.target.column]
        return (values.map(self.codes) if self.codes else values).to_numpy(float, na_value=np.nan)

    def is_labelled(self, frame: pd.DataFrame) -> np.ndarray:
        y = self.outcomes(frame)
        usable = y >= 0 if self.target.kind == "count" else np.isfinite(y)
        return usable & (frame[self.weight] >= 0).to_numpy() if self.weight in frame else usable

    def rows(self, frame: pd.DataFrame) -> Rows:
        """Labelled rows. Weights average one, so that their unit never changes a penalty."""
        y = self.outcomes(frame)
        weight = frame[self.weight].to_numpy(float) if self.weight in frame else None
        if weight is not None and weight.any():
            weight = weight / weight.mean()
        y = y.astype(np.intp) if self.codes else y
        return Rows(frame[self.features], y, weight, self.offset(frame), frame.index.to_numpy())

    def keys(self, frame: pd.DataFrame) -> np.ndarray:
        """A number for each row that stays the same from one run to the next."""
        # A file's own name and folder identify it wherever the project is kept.
        files = {
            name: frame[name].str.replace(r"^.*[/\\]([^/\\]*)[/\\]", r"\1/", regex=True)
            for name in self.identity
            if self.media and name in [column.name for column in self.media.columns]
        }
        return row_keys(frame[self.identity].assign(**files))
