"""A recipe's candidate once fitted: how weights, offsets and a changed target are carried."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from foldwise.rows import Rows, spaced
from foldwise.schemas.errors import FoldwiseError
from foldwise.search.engine import Candidate
from foldwise.search.paths import Batch, Fits, Problem, fit_together
from foldwise.search.prepared import private_copy

_ROWS_FOR_INVERSE = 20_000

Inverse = Callable[[np.ndarray], np.ndarray]


@dataclass
class Chain:
    """Fitted steps and their estimator. `n_classes` is 0 for a numeric target."""

    steps: tuple[Any, ...]
    estimator: Any
    n_classes: int = 0
    inverse: Inverse | None = None

    def transform(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(private_copy(X, step))
        return X

    def predict(self, X: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return self.predict_prepared(X, self.transform(X), offset)

    def predict_prepared(self, X: Any, matrix: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """For callers that already hold `matrix`, the transform of `X`."""
        fits = Fits([self.estimator])
        [prediction] = predictions(fits, matrix, offset, self.n_classes, [self.inverse])
        return self.steps[0].restore(X, prediction) if restores(self.steps) else prediction


def fit_candidate(candidate: Candidate, rows: Rows, n_classes: int) -> Chain:
    """Fit by the route that the search took, so that this is the model that it scored."""
    steps = []
    for step in candidate.steps:
        fitted, rows = fit_step(step, rows)
        steps.append(fitted)
    [(_, fits, _)] = fit_estimators([candidate.estimator], rows, n_classes)
    if isinstance(fits, Exception):
        raise fits
    for warning in fits.warnings(0):
        warnings.warn(warning, stacklevel=2)
    return Chain(tuple(steps), fits.model(0), n_classes, inverses(fits, steps, rows)[0])


def fit_step(step: Any, rows: Rows) -> tuple[Any, Rows]:
    step = clone(step)
    if hasattr(step, "fit_rows"):
        return step, step.fit_rows(rows.with_features(private_copy(rows.X, step)))
    params = {
        name: values
        for name, values in (("sample_weight", rows.weight), ("offset", rows.offset))
        if values is not None and _takes(step, name, "fit", "fit_transform")
    }
    return step, rows.with_features(fit_transform(step, rows, params))


def fit_transform(step: Any, rows: Rows, params: dict[str, Any]) -> Any:
    X = private_copy(rows.X, step)
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, rows.y, **params)
    return step.fit(X, rows.y, **params).transform(X)


def fit_estimators(estimators: Sequence[Any], rows: Rows, n_classes: int) -> Iterator[Batch]:
    if n_classes and np.ptp(rows.y) == 0:  # most classifiers refuse a fold with one class
        estimators = [DummyClassifier()] * len(estimators)
    y, weight, params = rows.y, rows.weight, {}
    if rows.offset is not None and _takes(estimators[0], "offset", "fit"):
        params["offset"] = rows.offset
    elif rows.offset is not None:
        # For a Poisson likelihood, the rate weighted by exposure is the same fit as an offset.
        exposure = np.exp(rows.offset)
        y, weight = y / exposure, exposure if weight is None else weight * exposure

    def fit_params(estimator: Any) -> dict[str, Any]:
        if weight is None:
            return params
        if not _takes(estimator, "sample_weight", "fit"):
            name = type(estimator).__name__
            raise FoldwiseError(f"{name} cannot take weights or an exposure. Use another model.")
        return params | {"sample_weight": weight}

    return fit_together(estimators, Problem(rows.X, y, weight), fit_params, share=not params)


def inverses(fits: Fits, steps: Sequence[Any], train: Rows) -> Sequence[Inverse | None]:
    """For each model, the way back to the target's units, if a step changed them."""
    changer = next((step for step in steps if hasattr(step, "inverse")), None)
    if changer is None:
        return [None] * len(fits.estimators)
    sample = train.take(spaced(len(train), _ROWS_FOR_INVERSE))
    nearly_unbiased = hasattr(fits.model(0), "coef_") and len(train) > 10 * train.X.shape[1]
    unseen = {} if nearly_unbiased else _from_other_half(fits.estimators, sample)
    seen = _means(fits, sample.X, sample.offset) if len(unseen) < len(fits.estimators) else []
    fitted = (unseen[i] if i in unseen else seen[i] for i in range(len(fits.estimators)))
    return [changer.inverse(means, sample.y) for means in fitted]


def _from_other_half(estimators: Sequence[Any], rows: Rows) -> dict[int, np.ndarray]:
    """Predictions for rows not fitted on: a model's residuals on its own rows are too small.

    An estimator that cannot be fitted on half of the rows is left out.
    """
    means = np.full((len(estimators), len(rows)), np.nan)
    halves = np.arange(0, len(rows), 2), np.arange(1, len(rows), 2)
    for own, other in (halves, halves[::-1]):
        scored = rows.take(other)
        for members, fits, _ in fit_estimators(estimators, rows.take(own), 0):
            if not isinstance(fits, Exception):
                with suppress(ValueError):  # more neighbours than rows is refused only now
                    means[np.array(members)[:, None], other] = _means(fits, scored.X, scored.offset)
    return {i: values for i, values in enumerate(means) if np.isfinite(values).all()}


def predictions(
    fits: Fits, X: Any, offset: np.ndarray | None, n_classes: int, back: Sequence[Inverse | None]
) -> list[np.ndarray]:
    if n_classes:
        classes = np.asarray(fits.classes(), dtype=int)
        return [_widened(p, classes, n_classes) for p in fits.responses("predict_proba", X)]
    means = zip(_means(fits, X, offset), back, strict=True)
    return [mean if inverse is None else inverse(mean) for mean, inverse in means]


def restores(steps: Sequence[Any]) -> bool:
    """Whether the first step took something from the target that it adds back from the input."""
    return bool(steps) and hasattr(steps[0], "restore")


def _means(fits: Fits, X: Any, offset: np.ndarray | None) -> list[np.ndarray]:
    if offset is not None and _takes(fits.estimators[0], "offset", "fit"):
        return [fits.model(i).predict(X, offset=offset) for i in range(len(fits.estimators))]
    means = [np.asarray(mean, dtype=float).ravel() for mean in fits.responses("predict", X)]
    return means if offset is None else [mean * np.exp(offset) for mean in means]


def _widened(probabilities: np.ndarray, classes: np.ndarray, n_classes: int) -> np.ndarray:
    """With a column of zeros for each class that the training rows lacked."""
    if len(classes) == n_classes:
        return np.asarray(probabilities, dtype=float)
    full = np.zeros((len(probabilities), n_classes))
    full[:, classes] = probabilities[:, : len(classes)]
    return full


def _takes(estimator: Any, parameter: str, *methods: str) -> bool:
    present = (getattr(estimator, name) for name in methods if hasattr(estimator, name))
    return any(parameter in signature(method).parameters for method in present)
