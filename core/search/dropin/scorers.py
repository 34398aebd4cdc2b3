"""The search's scorers, each with the parameters that are routed to it."""

import warnings
from dataclasses import dataclass
from inspect import signature
from typing import Any

from sklearn import get_config
from sklearn.metrics import check_scoring, get_scorer
from sklearn.utils.metadata_routing import process_routing

_STOCK_SCORER = type(get_scorer("r2"))


@dataclass(frozen=True)
class Scorer:
    call: Any
    params: dict[str, Any]
    given: Any  # what the user wrote: None, a name or a callable

    @property
    def needs_only_responses(self) -> bool:
        """Then the last step and prepared rows can stand for the pipeline and raw rows."""
        if self.given is None:
            return self.params.keys() <= {"sample_weight"}
        return type(self.call) is _STOCK_SCORER


def is_multiple(scoring: Any) -> bool:
    return isinstance(scoring, list | tuple | set | dict)


def scorers_for(estimator: Any, scoring: Any, params: dict[str, Any]) -> dict[str, Scorer]:
    """By metric name, which is 'score' if there is one. `params` are those meant for scoring."""
    combined = check_scoring(estimator, scoring)
    if not is_multiple(scoring):
        given = {"score": scoring}
    else:
        given = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
    routing = get_config()["enable_metadata_routing"]
    routed = (
        process_routing(combined, "score", **params) if routing and is_multiple(scoring) else None
    )
    scorers = {}
    for name, one in given.items():
        call = check_scoring(estimator, one)
        own = params if routed is None else dict(routed[name]["score"])
        if params and not routing and not _takes_weights(call):
            label = f"{name}={call}" if is_multiple(scoring) else call
            warnings.warn(
                f"The scoring {label} does not support sample_weight, so it is left unweighted.",
                stacklevel=3,
            )
            own = {}
        scorers[name] = Scorer(call, own, one)
    return scorers


def _takes_weights(scorer: Any) -> bool:
    # A stock scorer's signature always names the weights, whatever its metric takes.
    if hasattr(scorer, "_accept_sample_weight"):
        return scorer._accept_sample_weight()
    return "sample_weight" in signature(scorer).parameters
