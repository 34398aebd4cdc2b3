"""What the paths of linear models share: their coefficients, and predictions from one product."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from foldwise.search.matrices import as_matrix, checked_weights, column_means
from foldwise.search.paths.base import Fits, Path, Problem, is_positive


@dataclass
class Coefficients:
    slopes: np.ndarray  # penalties × outputs × features
    intercepts: np.ndarray  # penalties × outputs
    iterations: Sequence[int] | None = None
    converged: Sequence[bool] | None = None
    provisional: Sequence[bool] | None = None


@dataclass(frozen=True)
class Sample:
    """Checked training data. A class is its position in `classes`."""

    X: Any
    y: np.ndarray
    weight: np.ndarray | None
    classes: np.ndarray | None

    @property
    def weight_or_ones(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    def centres(self, Y: np.ndarray, intercept: bool) -> tuple[np.ndarray, np.ndarray]:
        if not intercept:
            return np.zeros(self.X.shape[1]), np.zeros(Y.shape[1:])
        return column_means(self.X, self.weight), np.average(Y, axis=0, weights=self.weight)


class LinearPath(Path):
    """`varies` names the penalty."""

    varies: tuple[str, ...] = ("alpha",)

    def alpha(self, estimator: Any) -> Any:
        """The strength of the penalty."""
        return estimator.alpha

    def label(self, estimator: Any) -> str:
        return f"alpha={self.alpha(estimator):g}"

    def accepts(self, estimator: Any) -> bool:
        return is_positive(self.alpha(estimator))

    def suits(self, estimator: Any, problem: Problem) -> bool:
        return problem.has_one_target

    def solve(
        self, estimator: Any, values: np.ndarray, sample: Sample, faithful: bool
    ) -> Coefficients:
        """Coefficients for each of the penalty's values, which are distinct and rising."""
        raise NotImplementedError

    def for_blank(self, estimator: Any) -> dict[str, Any]:
        """Parameters under which the estimator fits a column of zeros without a warning."""
        return {}

    def mean(self, linear: np.ndarray) -> np.ndarray:
        return linear

    def fit(self, estimators: Sequence[Any], problem: Problem) -> Fits:
        sample = _checked(estimators[0], problem)
        blank = _blank_model(estimators[0], self.for_blank(estimators[0]), sample, problem)
        given = [float(self.alpha(estimator)) for estimator in estimators]
        values, index = np.unique(given, return_inverse=True)
        found = self.solve(estimators[0], values, sample, problem.faithful)
        if not np.isfinite(found.slopes).all():
            raise FloatingPointError("The coefficients are not finite.")
        return LinearFits(estimators, self, blank, found, index)


class LinearFits(Fits):
    def __init__(
        self,
        estimators: Sequence[Any],
        path: LinearPath,
        blank: Any,
        found: Coefficients,
        index: np.ndarray,
    ) -> None:
        super().__init__(estimators)
        self._path, self._blank, self._found, self._index = path, blank, found, index

    def classes(self) -> np.ndarray:
        return self._blank.classes_

    def model(self, position: int) -> Any:
        model, at = copy(self._blank), self._index[position]
        for name in self._path.varies:
            setattr(model, name, getattr(self.estimators[position], name))
        model.coef_ = self._found.slopes[at].reshape(model.coef_.shape).copy()
        if model.fit_intercept:
            model.intercept_ = self._found.intercepts[at].reshape(np.shape(model.intercept_))[()]
        if self._found.iterations is not None:
            model.n_iter_ = np.full_like(model.n_iter_, self._found.iterations[at])[()]
        return model

    def is_provisional(self, position: int) -> bool:
        flags = self._found.provisional
        return flags is not None and flags[self._index[position]]

    def least_sure(self) -> int | None:
        by_rising_penalty = self._index.argsort().tolist()
        return next(filter(self.is_provisional, by_rising_penalty), None)

    def warnings(self, position: int) -> list[Warning]:
        if self._found.converged is None or self._found.converged[self._index[position]]:
            return []
        return [
            ConvergenceWarning(
                f"{type(self._blank).__name__} with {self._path.label(self.estimators[position])} "
                "did not converge. Strengthen the penalty, or raise max_iter."
            )
        ]

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        getattr(self._blank, method)  # raises if the estimator has no such method
        count, outputs, width = self._found.slopes.shape
        linear = np.ascontiguousarray(self._found.slopes.reshape(-1, width) @ as_matrix(X).T)
        linear = linear.reshape(count, outputs, -1)
        linear += self._found.intercepts[:, :, None]
        distinct = [self._response(method, scores) for scores in linear]
        return [distinct[at] for at in self._index]

    def _response(self, method: str, scores: np.ndarray) -> np.ndarray:
        single = len(scores) == 1
        if not hasattr(self._blank, "classes_"):
            return self._path.mean(scores[0])
        if method == "decision_function":
            return scores[0] if single else scores.T
        if method == "predict":
            return self.classes()[(scores[0] > 0).astype(int) if single else scores.argmax(axis=0)]
        if single:
            positive = expit(scores[0])
            return np.column_stack([1 - positive, positive])
        return softmax(scores, axis=0).T


def _checked(estimator: Any, problem: Problem) -> Sample:
    X = problem.matrix
    weight = checked_weights(problem.weight, X.shape[0])
    if not is_classifier(estimator):
        return Sample(X, check_array(problem.y, ensure_2d=False, dtype=np.float64), weight, None)
    labels = column_or_1d(problem.y)
    classes = np.sort(pd.unique(labels))
    check_classification_targets(np.repeat(classes, 3))
    if len(classes) < 2:
        raise ValueError("The rows hold one class.")
    return Sample(X, pd.Index(classes).get_indexer(labels), weight, classes)


def _blank_model(estimator: Any, quiet: dict[str, Any], sample: Sample, problem: Problem) -> Any:
    """The estimator fitted on a column of zeros: its parameters checked, its attributes set."""
    y = np.ones(2) if sample.classes is None else np.repeat(sample.classes, 3)
    X = sparse.csr_array((len(y), 1)) if sparse.issparse(sample.X) else np.zeros((len(y), 1))
    blank = clone(estimator).set_params(**quiet).fit(X, y)
    blank.set_params(**{name: getattr(estimator, name) for name in quiet})
    blank.coef_ = np.zeros((*blank.coef_.shape[:-1], sample.X.shape[1]))
    validate_data(blank, problem.X, problem.y, skip_check_array=True)  # records the columns
    return blank
