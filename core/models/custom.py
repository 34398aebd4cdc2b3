"""The user's own scikit-learn estimator, given under the key `estimator`."""

from typing import Any

from sklearn.base import clone

from foldwise.models.family import EVERY_KIND, Family, Params, Parts, Problem
from foldwise.models.parameters import configure
from foldwise.schemas.errors import FoldwiseError
from foldwise.steps import load_object


def custom_family(name: str) -> Family:
    return Family(name, EVERY_KIND, "distance", _build, flexibility=9, prepare={"curved": True})


def _build(problem: Problem, params: Params) -> Parts:
    estimator = _instance(params.pop("estimator"))
    needed = "predict_proba" if problem.target.n_classes else "predict"
    if not hasattr(estimator, "fit") or not hasattr(estimator, "get_params"):
        raise FoldwiseError(f"{type(estimator).__name__} is not a scikit-learn estimator.")
    if estimator.get_params().get("random_state", 0) is None:
        estimator.set_params(random_state=problem.seed)
    configure(params, estimator)
    if not hasattr(estimator, needed):
        raise FoldwiseError(f"a {problem.target.kind} target needs an estimator with {needed}.")
    return (), estimator


def _instance(given: Any) -> Any:
    found = load_object(given) if isinstance(given, str) else given
    return found() if isinstance(found, type) else clone(found, safe=False)
