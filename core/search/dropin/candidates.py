"""From an estimator and a grid to the engine's candidates, and from fitted steps to a pipeline."""

from collections.abc import Hashable, Iterator
from copy import copy
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing

from foldwise.search.engine import Candidate
from foldwise.search.fingerprint import fingerprint

Params = dict[str, Any]

_DEFAULT_TRANSFORM_INPUT = Pipeline([]).transform_input


class Step(NamedTuple):
    estimator: Any
    fit_params: Params


class Layout(NamedTuple):
    """How a candidate's parts were arranged: nested pipelines, with None where a part goes."""

    outline: Pipeline | None
    fit_params: Params  # those of the last part

    def assembled(self, parts: Iterator[Any]) -> Any:
        return _filled(self.outline, parts)


class CandidateBuilder:
    """Cloning a pipeline takes longer than a point on a path, so equal steps are built once."""

    def __init__(self, estimator: Any, fit_params: Params) -> None:
        self._estimator, self._fit_params = clone(estimator), fit_params
        self._configured: dict[Hashable, Any] = {}
        self._steps: dict[Hashable, Step] = {}

    def build(self, params: Params) -> tuple[Candidate, Layout]:
        parts: list[Step] = []
        outline = _flatten(self._configure(self._estimator, params), self._fit_params, parts, True)
        *steps, last = parts
        shared = (self._steps.setdefault((id(s.estimator), *s.fit_params), s) for s in steps)
        return Candidate(tuple(shared), last.estimator), Layout(outline, last.fit_params)

    def _configure(self, estimator: Any, params: Params) -> Any:
        if not _is_plain_pipeline(estimator) or "steps" in params:
            return _with_params(estimator, params)
        name = estimator.steps[-1][0]
        own = _under(name, params)
        rest = {key: value for key, value in params.items() if not key.startswith(f"{name}__")}
        key = id(estimator), fingerprint(rest)
        if key not in self._configured:
            self._configured[key] = _with_params(estimator, rest)
        pipeline = self._configured[key]
        if not own:
            return pipeline
        return _with_steps(
            pipeline, [*pipeline.steps[:-1], (name, self._configure(pipeline.steps[-1][1], own))]
        )


def _with_params(estimator: Any, params: Params) -> Any:
    is_stock = type(estimator).__module__.startswith("sklearn.")
    is_flat = is_stock and all("__" not in key and key in vars(estimator) for key in params)
    if is_flat and all(isinstance(value, int | float | str) for value in params.values()):
        return copy(estimator).set_params(**params)
    return clone(estimator).set_params(**clone(params, safe=False))


def _with_steps(pipeline: Pipeline, steps: list[tuple[str, Any]]) -> Pipeline:
    pipeline = copy(pipeline)
    pipeline.steps = steps
    return pipeline


def _under(name: str, params: Params) -> Params:
    start = f"{name}__"
    return {
        key.removeprefix(start): value for key, value in params.items() if key.startswith(start)
    }


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _is_plain_pipeline(estimator: Any) -> bool:
    """Anything else, a faulty pipeline included, is fitted whole and behaves as it always does."""
    if type(estimator) is not Pipeline or estimator.verbose:
        return False
    names, steps = [name for name, _ in estimator.steps], [step for _, step in estimator.steps]
    return (
        len(set(names)) == len(names) > 0
        and estimator.transform_input in (None, _DEFAULT_TRANSFORM_INPUT)
        and not any("__" in name for name in names)
        and all(_is_skipped(step) or hasattr(step, "transform") for step in steps[:-1])
        and hasattr(steps[-1], "fit")
        and not any(isinstance(step, type) for step in steps)
    )


def _flatten(
    estimator: Any, fit_params: Params, parts: list[Step], is_last: bool
) -> Pipeline | None:
    """Add the estimator's parts, in the order of fitting, and give its outline."""
    routes = _routes(estimator, fit_params, is_last) if _is_plain_pipeline(estimator) else None
    if routes is None:
        parts.append(Step(estimator, fit_params))
        return None
    final = estimator.steps[-1][0]
    outline = [
        (
            name,
            "passthrough"
            if _is_skipped(step)
            else _flatten(step, routes[name], parts, is_last and name == final),
        )
        for name, step in estimator.steps
    ]
    return _with_steps(estimator, outline)


def _routes(pipeline: Pipeline, fit_params: Params, is_last: bool) -> dict[str, Params] | None:
    """Each step's fit parameters, or None where only the pipeline itself can hand them out."""
    names = [name for name, step in pipeline.steps if not _is_skipped(step)]
    if not fit_params or not get_config()["enable_metadata_routing"]:
        routes = {name: _under(name, fit_params) for name in names}
        return routes if sum(map(len, routes.values())) == len(fit_params) else None
    if fit_params.keys() & set(pipeline.transform_input or ()):
        return None
    if not is_last or not all(hasattr(pipeline[name], "fit_transform") for name in names[:-1]):
        return None
    routed = process_routing(pipeline, "fit", **fit_params)
    routes = {name: dict(routed[name]["fit_transform"]) for name in names[:-1]}
    return routes | {names[-1]: dict(routed[names[-1]]["fit"])}


def _filled(outline: Any, parts: Iterator[Any]) -> Any:
    if outline is None:
        return next(parts)
    if _is_skipped(outline):
        return outline
    return _with_steps(outline, [(name, _filled(step, parts)) for name, step in outline.steps])
