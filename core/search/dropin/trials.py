"""What a worker does for GridSearchCV: fit a group on a fold and score it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from traceback import format_exception
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, indexable

from foldwise.rows import Rows
from foldwise.search.dropin.candidates import Layout, Params, Step
from foldwise.search.dropin.scorers import Scorer
from foldwise.search.dropin.scoring import Side
from foldwise.search.engine import Group
from foldwise.search.fitted import fit_transform
from foldwise.search.paths import Batch, Problem, fit_together
from foldwise.search.prepared import Folds, Prepared, PreparedFolds, bytes_in

SIDES = ("test", "train")


@dataclass
class Trial:
    """One candidate on one fold."""

    fit_time: float
    score_time: float = 0.0
    scores: dict[str, dict[str, Any]] | None = None  # by side, then by scorer
    error: str | None = None
    provisional: bool = False
    plain: "Trial | None" = None  # the same by the estimator's own solver, to see how it differs


class SearchFolds(PreparedFolds):
    def __init__(self, X: Any, y: Any, folds: Folds, with_train_scores: bool) -> None:
        super().__init__()
        self.rows, self.folds, self.sides = Rows(X, y), folds, SIDES[: 1 + with_train_scores]

    @property
    def size(self) -> int:
        return sum(map(bytes_in, [self.rows.X, self.rows.y, *chain(*self.folds)]))

    def positions(self, fold: int, side: str) -> np.ndarray:
        return self.folds[fold][side == "test"]

    def raw(self, fold: int, side: str) -> Any:
        return _safe_indexing(self.rows.X, self.positions(fold, side))

    def cut(self, fold: int) -> tuple[Rows, list[Any]]:
        train = self.rows.take(self.folds[fold][0])
        views = [self.raw(fold, side) for side in self.sides]
        return Rows(train.X, train.y, ids=self.folds[fold][0]), views

    def fit_step(self, step: Step, rows: Rows) -> tuple[Any, Rows]:
        fitted = clone(step.estimator)
        params = self.sliced(step.fit_params, rows.ids)
        return fitted, rows.with_features(fit_transform(fitted, rows, params))

    def sliced(self, params: Params, positions: Any) -> Params:
        """The parameters, with those that have a value for each row cut down to these rows."""
        return {
            name: _safe_indexing(indexable(value)[0], positions)
            if _length(value) == len(self.rows)
            else value
            for name, value in params.items()
        }


@dataclass(frozen=True)
class FitAndScore:
    layouts: list[Layout]
    scorers: dict[str, Scorer]
    error_score: Any

    def __call__(self, data: SearchFolds, fold: int, group: Group) -> list[Trial]:
        start = time.perf_counter()
        try:
            prepared = group.prepare(data, fold)
        except Exception as error:  # a step may raise anything, and error_score says what follows
            return [self._failed(error, time.perf_counter() - start)] * len(group.positions)
        trials: dict[int, Trial] = {}
        for batch in self._batches(data, group, prepared):
            trials |= zip(
                batch.positions, self._trials(data, fold, group, prepared, batch), strict=True
            )
            if fold or isinstance(batch.fits, Exception):
                continue
            if (at := batch.fits.least_sure()) is not None:
                [alone] = group.singled([group.positions[batch.positions[at]]])
                [trials[batch.positions[at]].plain] = self(data, fold, alone)
        return [trials[member] for member in range(len(group.positions))]

    def _batches(self, data: SearchFolds, group: Group, prepared: Prepared) -> Iterator[Batch]:
        train = prepared.train
        params = data.sliced(self.layouts[group.positions[0]].fit_params, train.ids)
        problem = Problem(train.X, train.y, params.get("sample_weight"), faithful=True)
        share = len(group.estimators) > 1 and params.keys() <= {"sample_weight"}
        return fit_together(group.estimators, problem, lambda _: params, share)

    def _trials(
        self, data: SearchFolds, fold: int, group: Group, prepared: Prepared, batch: Batch
    ) -> list[Trial]:
        count = len(batch.positions)
        fit_time = prepared.seconds / len(group.positions) + batch.seconds / count
        if isinstance(batch.fits, Exception):
            return [self._failed(batch.fits, fit_time)]

        def whole(member: int, model: Any) -> Any:
            layout = self.layouts[group.positions[batch.positions[member]]]
            return layout.assembled(iter([*prepared.steps, model]))

        scores, seconds = {}, {}
        for view, name in enumerate(data.sides):
            start, rows = time.perf_counter(), data.positions(fold, name)
            y = None if data.rows.y is None else _safe_indexing(data.rows.y, rows)
            raw = cache(partial(data.raw, fold, name))
            side = Side(batch.fits, y, raw, partial(prepared.view, view), whole)
            scorers = {m: (s, data.sliced(s.params, rows)) for m, s in self.scorers.items()}
            scores[name] = side.scores(scorers, self.error_score)
            seconds[name] = (time.perf_counter() - start) / count
        return [
            Trial(
                fit_time,
                seconds["test"],
                {name: by_model[i] for name, by_model in scores.items()},
                provisional=batch.fits.is_provisional(i),
            )
            for i in range(count)
        ]

    def _failed(self, error: Exception, seconds: float) -> Trial:
        if self.error_score == "raise":
            raise error
        return Trial(seconds, error="".join(format_exception(error)))


def _length(value: Any) -> int | None:
    if sparse.issparse(value) or getattr(value, "shape", ()):
        return value.shape[0]
    sized = hasattr(value, "__len__") and not isinstance(value, str | dict | np.ndarray)
    return len(value) if sized else None
