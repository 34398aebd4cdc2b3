"""From a family's grid and the preparation's alternatives to the candidates that are tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from foldwise.evaluation.study import Split
from foldwise.models import Family, Plan, family_named
from foldwise.models.custom import custom_family
from foldwise.models.family import Grid, Problem
from foldwise.models.penalties import Scale
from foldwise.rows import spaced
from foldwise.schemas.errors import FoldwiseError
from foldwise.search.engine import Candidate
from foldwise.search.fitted import fit_step
from foldwise.steps import Option, Preparation

MOST_CANDIDATES = 20_000
_ROWS_FOR_SCALE = 2_000


@dataclass(frozen=True)
class Setting:
    """A candidate, under the name and parameters that the leaderboard shows."""

    family: Family
    params: dict[str, Any]
    candidate: Candidate
    line: tuple[Any, ...]  # equal for settings that differ only in their grid's values


def expand(plans: Sequence[Plan], split: Split, preparation: Preparation) -> list[Setting]:
    settings: list[Setting] = []
    rows = min(len(split.folds[fold][0]) for fold in (0, -1))
    for plan in plans:
        own = "estimator" in plan.grid
        family = custom_family(plan.model) if own else family_named(plan.model, split.target)
        for number, option in enumerate(_options(family, plan, split, preparation)):
            scale = cache(partial(_scale, option, split, rows))
            problem = Problem(split.target, rows, split.recipe.split.seed + plan.seed, scale)
            grid = _grid(family, plan, problem)
            if len(settings) + prod(map(len, grid.values())) > MOST_CANDIDATES:
                raise FoldwiseError(
                    f"The search has over {MOST_CANDIDATES:,} candidates. Shorten the lists under "
                    "`models` and `prepare`."
                )
            for values in product(*grid.values()):
                params = dict(zip(grid, values, strict=True))
                steps, estimator = _build(family, problem, params)
                candidate = Candidate((*option.steps, *steps), estimator)
                line = (repr(plan), number)
                settings.append(Setting(family, option.params | params, candidate, line))
    return settings


def _options(
    family: Family, plan: Plan, split: Split, preparation: Preparation
) -> Iterator[Option]:
    if family.style is None:
        yield Option({}, ())
        return
    fronts = split.history.options(split.target, split.recipe) if split.history else [({}, ())]
    for params, front in fronts:
        # A change can be negative, so it cannot also be transformed.
        defaults = {**family.prepare, **plan.prepare, **({"target": ["none"]} if front else {})}
        for option in preparation.options(family.style, **defaults):
            yield Option(params | option.params, (*front, *option.steps))


def _grid(family: Family, plan: Plan, problem: Problem) -> Grid:
    """A grid with a list is taken as written. Fixed settings alone keep the default grid."""
    written = {name: _as_list(value) for name, value in plan.grid.items()}
    if empty := [name for name, values in written.items() if not values]:
        raise FoldwiseError(f"models.{family.name}.{empty[0]} is an empty list. Give a value.")
    has_list = any(isinstance(value, list | range | np.ndarray) for value in plan.grid.values())
    if has_list or written.keys() & family.complexity.keys():
        return written
    return {**family.grid(problem), **written}


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, range | np.ndarray):
        return np.asarray(value).tolist()
    return value if isinstance(value, list) else [value]


def _build(family: Family, problem: Problem, params: dict[str, Any]) -> Any:
    try:
        return family.build(problem, dict(params))
    except (FoldwiseError, TypeError, ValueError) as error:
        raise FoldwiseError(f"models.{family.name}: {error}") from None


def _scale(option: Option, split: Split, rows: int) -> Scale:
    """Measured on a sample of one fold's own training rows."""
    first = split.folds[-1][0]
    sample = split.train.take(first[spaced(len(first), _ROWS_FOR_SCALE)])
    for step in option.steps:
        _, sample = fit_step(step, sample)
    return Scale.of(sample, rows, split.target.n_classes)
