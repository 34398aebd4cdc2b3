"""The leaderboard: candidates run through the engine and scored on their held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from foldwise.evaluation.study import Entry
from foldwise.models.blend import bounded
from foldwise.rows import Rows
from foldwise.search.cross_predict import Outcome, cross_predict
from foldwise.search.executor import Executor
from foldwise.search.fitted import Chain
from foldwise.training.held_out import HeldOut, TrainingSamples
from foldwise.training.settings import Setting


@dataclass
class Result:
    setting: Setting
    entry: Entry
    held_out: np.ndarray  # aligned with `HeldOut.positions`; empty if the candidate failed
    train: TrainingSamples = field(default_factory=list)
    models: list[Chain] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Board:
    held_out: HeldOut
    executor: Executor
    checkpoint: Path | None = None
    progress: Callable[[int, int], object] | None = None
    results: list[Result] = field(default_factory=list)
    skipped: list[Setting] = field(default_factory=list)
    _fits_done: int = 0

    def run(
        self,
        settings: Sequence[Setting],
        *,
        keep_models: bool = False,
        deadline: float | None = None,
        rows: Rows | None = None,
    ) -> None:
        if not settings:
            return
        split = self.held_out.split
        # A forest for each fold would multiply the largest part of the stored model.
        light = [i for i, setting in enumerate(settings) if setting.family.style != "forest"]
        outcomes = cross_predict(
            [setting.candidate for setting in settings],
            split.train if rows is None else rows,
            split.folds,
            n_classes=split.target.n_classes,
            executor=self.executor,
            keep_models=light if keep_models else (),
            deadline=deadline,
            progress=self._report,
            checkpoint=self.checkpoint,
        )
        self._fits_done += len(settings) * len(split.folds)
        for setting in settings:
            outcome = outcomes.pop(0)  # so that predictions are not held twice
            if outcome.skipped:
                self.skipped.append(setting)
            else:
                self.results.append(self._score(setting, outcome))

    def loss(self, result: Result) -> float:
        return self.held_out.loss(result.entry.mean)

    def _report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(self._fits_done + done, self._fits_done + total)

    def _score(self, setting: Setting, outcome: Outcome) -> Result:
        name, params, candidate = setting.family.name, setting.params, setting.candidate
        if outcome.error:
            failed = Entry(name, params, np.nan, np.nan, [], np.nan, candidate, outcome.error)
            return Result(setting, failed, np.empty(0))
        prediction = bounded(np.concatenate(outcome.held_out), self.held_out.split.target.kind)
        entry = Entry(name, params, *self.held_out.scores(prediction, outcome.train), candidate)
        return Result(setting, entry, prediction, outcome.train, outcome.models, outcome.warnings)
