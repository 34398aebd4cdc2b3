"""LightGBM."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from lightgbm import Booster
from scipy.special import expit, softmax

from foldwise.search.paths.sizes import SizePath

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


class LightGBMPath(SizePath):
    varies = ("n_estimators",)

    def accepts(self, estimator: Any) -> bool:
        return (
            super().accepts(estimator)
            and estimator.boosting_type in ("gbdt", "goss")
            and not callable(estimator.objective)
            and not vars(estimator).keys() & (_OTHER_NAMES_FOR_SIZE | _CHANGE_EARLIER_TREES)
        )

    def shorten(self, model: Any, size: int) -> None:
        model._Booster = Booster(model_str=model.booster_.model_to_string(num_iteration=size))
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
