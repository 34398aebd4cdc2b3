"""LightGBM."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from lightgbm import Booster
from scipy.special import expit, softmax

from foldwise.search.matrices import take_rows
from foldwise.search.paths.base import Fits, Problem
from foldwise.search.paths.sizes import SizeFits, SizePath

_OTHER_NAMES_FOR_SIZE = {
    "max_iter", "n_iter", "nrounds", "num_boost_round", "num_iteration", "num_iterations",
    "num_round", "num_rounds", "num_tree", "num_trees",
}  # fmt: skip
_CHANGE_EARLIER_TREES = {"boost", "boosting"}
_CHANGE_THE_LINK = {"sigmoid", "reg_sqrt", "pred_early_stop"}
_LINKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "regression": np.copy,
    "poisson": np.exp,
    "binary": lambda raw: np.column_stack([1 - expit(raw), expit(raw)]),
    "multiclass": lambda raw: softmax(raw, axis=1),
}


class _FirstTrees(Booster):
    """A view of a booster's first rounds. Only when pickled is it cut, into an ordinary booster."""

    def __init__(self, whole: Booster, size: int) -> None:
        vars(self).update(vars(whole))
        self._whole = whole
        self.best_iteration = min(size, whole.current_iteration())  # predictions stop here

    def __del__(self) -> None:
        """The trees belong to the whole booster."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Booster, (None, None, None, self.model_to_string())

    def __deepcopy__(self, memo: Any) -> Booster:
        return Booster(model_str=self.model_to_string())

    def current_iteration(self) -> int:
        return self.best_iteration

    def num_trees(self) -> int:
        return self.best_iteration * self.num_model_per_iteration()


class _TieKeepingFits(SizeFits):
    """Stages are summed in pieces, whose rounding could make or break the ties that AUC counts."""

    def responses(self, method: str, X: Any) -> Sequence[np.ndarray]:
        responses = [response.copy() for response in super().responses(method, X)]
        for position, response in enumerate(responses if method != "predict" else ()):
            values = response.reshape(len(response), -1).max(axis=1)
            order = values.argsort()
            close = np.diff(values[order]) < 1e-12
            if len(tied := np.union1d(order[1:][close], order[:-1][close])):
                response[tied] = getattr(self.model(position), method)(take_rows(X, tied))
        return responses


class LightGBMPath(SizePath):
    varies = ("n_estimators",)

    def accepts(self, estimator: Any) -> bool:
        return (
            super().accepts(estimator)
            and estimator.boosting_type in ("gbdt", "goss")
            and not callable(estimator.objective)
            and not vars(estimator).keys() & (_OTHER_NAMES_FOR_SIZE | _CHANGE_EARLIER_TREES)
        )

    def fit(self, estimators: Sequence[Any], problem: Problem) -> Fits:
        kind = _TieKeepingFits if problem.faithful else SizeFits
        return kind(estimators, self, problem.fit(max(estimators, key=self.size)))

    def shorten(self, model: Any, size: int) -> None:
        model._Booster = _FirstTrees(model.booster_, size)
        model._other_params = model._other_params | {"n_estimators": size}

    def staged(self, model: Any, method: str, X: Any, sizes: list[int]) -> Iterator[np.ndarray]:
        if model.objective_ not in _LINKS or vars(model).keys() & _CHANGE_THE_LINK:
            yield from (getattr(model, method)(X, num_iteration=size) for size in sizes)
            return
        raw: Any = 0.0
        for done, size in zip([0, *sizes], sizes, strict=False):
            if not done or done < model.n_iter_:  # training ends once no split is left
                raw = raw + model.predict(
                    X, raw_score=True, start_iteration=done, num_iteration=size - done
                )
            response = raw if method == "decision_function" else _LINKS[model.objective_](raw)
            labels = method == "predict" and hasattr(model, "classes_")
            yield model.classes_[response.argmax(axis=1)] if labels else response
