"""Scores a batch of fitted models on one side of a fold."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from numbers import Number
from operator import is_
from traceback import format_exc
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import RegressorMixin, is_classifier

from foldwise.search.dropin.quick_scores import QUICK
from foldwise.search.dropin.scorers import Scorer
from foldwise.search.paths import Fits
from foldwise.search.prepared import private_copy

_METHODS = ("predict", "predict_proba", "decision_function")


class Side:
    """The rows to score, and responses that are computed once for all models and scorers."""

    def __init__(
        self,
        fits: Fits,
        y: Any,
        raw: Callable[[], Any],
        prepared: Callable[[], Any],
        whole: Callable[[int, Any], Any],
    ) -> None:
        self._fits, self._y, self._raw, self._prepared, self._whole = fits, y, raw, prepared, whole
        self._responses: dict[str, Sequence[np.ndarray]] = {}
        self._count = len(fits.estimators)

    def scores(
        self, scorers: dict[str, tuple[Scorer, dict[str, Any]]], error_score: Any
    ) -> list[dict[str, Any]]:
        """For each model and scorer: a number, or a dict of numbers if the scorer gives that."""
        self._several_scorers = len(scorers) > 1
        columns = [self._scores(*scorer, error_score) for scorer in scorers.values()]
        return [dict(zip(scorers, row, strict=True)) for row in zip(*columns, strict=True)]

    def _scores(self, scorer: Scorer, params: dict[str, Any], error_score: Any) -> list[Any]:
        quick = self._quick_scores(scorer, params) if self._count > 1 else None
        return [
            float(quick[i])
            if quick is not None and np.isfinite(quick[i])
            else self._guarded(scorer, i, params, error_score)
            for i in range(self._count)
        ]

    def _guarded(
        self, scorer: Scorer, position: int, params: dict[str, Any], error_score: Any
    ) -> Any:
        try:
            score = self._score(scorer, position, params)
        except Exception:  # a scorer may raise anything, and error_score says what follows
            if error_score == "raise":
                raise
            warnings.warn(
                "Scoring failed. The score on this train-test partition for these parameters "
                f"will be set to {error_score}. Details: \n{format_exc()}",
                stacklevel=1,
            )
            return error_score
        if isinstance(score, dict):
            return {name: _number(value, name) for name, value in score.items()}
        return _number(score, scorer.call)

    def _score(self, scorer: Scorer, position: int, params: dict[str, Any]) -> Any:
        model = self._fits.model(position)
        if not scorer.needs_only_responses:
            X, model = private_copy(self._raw()), self._whole(position, model)
            if self._count > 1:
                model = self._replaying(model, position, partial(_same_cells, self._raw()))
        elif self._count > 1 or (self._several_scorers and scorer.given is not None):
            X = self._prepared()
            model = self._replaying(model, position, partial(is_, X))
        else:
            X = private_copy(self._prepared(), model)
        truth = () if self._y is None else (private_copy(self._y),)
        return scorer.call(model, X, *truth, **params)

    def _replaying(self, model: Any, position: int, is_known: Callable[[Any], bool]) -> Any:
        """The model, answering from the shared responses when it is asked about these rows."""
        stand_in = copy(model)
        for method in _METHODS:
            if hasattr(model, method):
                known = partial(self._response, method, position)
                setattr(stand_in, method, _Replay(model, method, is_known, known))
        return stand_in

    def _response(self, method: str, position: int) -> np.ndarray:
        if method not in self._responses:
            self._responses[method] = self._fits.responses(method, self._prepared())
        return self._responses[method][position]

    def _quick_scores(self, scorer: Scorer, params: dict[str, Any]) -> np.ndarray | None:
        """Trusted only where scikit-learn's scorer gives the same for the first model."""
        estimator = self._fits.estimators[0]
        name = _default_metric(estimator) if scorer.given is None else scorer.given
        if not isinstance(name, str) or name not in QUICK or params.keys() - {"sample_weight"}:
            return None
        methods, prepare = QUICK[name]
        weight = params.get("sample_weight")
        # Whatever goes wrong here happens again in the scorer, which reports it.
        with suppress(Exception), np.errstate(all="ignore"):
            method = next(method for method in methods if hasattr(estimator, method))
            classes = self._fits.classes() if is_classifier(estimator) else None
            score = prepare(
                np.asarray(self._y),
                None if weight is None else np.asarray(weight, dtype=float),
                classes,
            )
            scores = np.array([score(self._response(method, i)) for i in range(self._count)])
            if np.isclose(scores[0], self._score(scorer, 0, params), rtol=1e-12, atol=1e-14):
                return scores
        return None


class _Replay:
    """Stands in for one method of one model."""

    def __init__(self, model: Any, method: str, is_known: Any, known: Any) -> None:
        self.__name__ = method  # scorers choose by it
        self._model, self._is_known, self._known = model, is_known, known

    def __call__(self, X: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_known and not args and not kwargs and self._is_known(X):
            return self._known().copy()
        return getattr(self._model, self.__name__)(X, *args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        """A scorer that stores or copies the model gets it without the rows."""
        return vars(self) | {"_is_known": None, "_known": None}


def _default_metric(estimator: Any) -> str | None:
    if is_classifier(estimator):
        return "accuracy"
    return "r2" if getattr(type(estimator), "score", None) is RegressorMixin.score else None


def _same_cells(raw: Any, X: Any) -> bool:
    if type(X) is not type(raw) or np.shape(X) != np.shape(raw):
        return False
    if isinstance(raw, pd.DataFrame | pd.Series):
        return raw.equals(X)
    if sparse.issparse(raw):
        return not (raw != X).nnz
    return isinstance(raw, np.ndarray) and np.array_equal(raw, X, equal_nan=raw.dtype.kind == "f")


def _number(score: Any, scorer: Any) -> Any:
    if hasattr(score, "item") and np.size(score) == 1:
        score = score.item()
    if not isinstance(score, Number):
        raise ValueError(
            f"scoring must return a number, got {score} ({type(score)}) instead. (scorer={scorer})"
        )
    return score
