"""Training and validation error along each complexity parameter of the search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from foldwise.evaluation.study import Entry, Selection, Study
from foldwise.schemas.notice import Notice

Verdict = Literal["balanced", "flat", "underfits", "overfits", "simplest", "richest"]

_MOST_CURVES = 6
_MOST_DIMENSIONS_FOR_KNN = 10
_WIDE_NEIGHBOURHOOD = 0.6


@dataclass(frozen=True)
class Curve:
    """One family's scores along one parameter, with the others as in its best candidate."""

    model: str
    parameter: str
    values: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    se: np.ndarray
    chosen: int
    verdict: Verdict


def complexity_curves(selection: Selection, greater_is_better: bool) -> list[Curve]:
    """For the winner's families first."""
    leaders: dict[str, Entry] = {}
    for entry in (*(member for member, _ in selection.members), *selection.leaders):
        leaders.setdefault(entry.model, entry)
    curves = []
    for model, leader in leaders.items():
        for parameter, direction in selection.complexity.get(model, {}).items():
            entries = along(selection, leader, parameter)
            if len(entries) > 1:
                curves.append(_curve(entries, leader, parameter, direction, greater_is_better))
    return curves[:_MOST_CURVES]


def along(selection: Selection, leader: Entry, parameter: str) -> list[Entry]:
    """The scored entries that differ from `leader` in this parameter only, in its order."""

    def rest(entry: Entry) -> str:
        return repr(sorted(pair for pair in entry.params.items() if pair[0] != parameter))

    def has_place(entry: Entry) -> bool:
        value = entry.params.get(parameter)
        return isinstance(value, Real) and math.isfinite(float(value) + entry.mean)

    if not has_place(leader):
        return []
    kin = (entry for entry in selection.entries if entry.model == leader.model and has_place(entry))
    by_value = {entry.params[parameter]: entry for entry in kin if rest(entry) == rest(leader)}
    by_value[leader.params[parameter]] = leader
    return [by_value[value] for value in sorted(by_value)]


def _curve(
    entries: list[Entry], leader: Entry, parameter: str, direction: int, greater_is_better: bool
) -> Curve:
    values, train, validation, se = np.array(
        [(entry.params[parameter], entry.train_score, entry.mean, entry.se) for entry in entries],
        float,
    ).T
    chosen = int(np.searchsorted(values, leader.params[parameter]))
    loss = (-validation if greater_is_better else validation)[::direction]
    place = chosen if direction > 0 else len(values) - 1 - chosen
    verdict = _verdict(loss, place, np.nan_to_num(leader.se))
    return Curve(leader.model, parameter, values, train, validation, se, chosen, verdict)


def _verdict(loss: np.ndarray, chosen: int, noise: float) -> Verdict:
    """`loss` runs from the simplest setting to the most flexible."""
    best = int(loss.argmin())
    if np.ptp(loss) <= noise / 2:
        return "flat"
    if loss[chosen] - loss[best] > noise:
        return "underfits" if chosen < best else "overfits"
    if chosen == len(loss) - 1 and loss[-2] - loss[-1] > noise / 4:
        return "richest"
    if chosen == 0 and loss[1] - loss[0] > noise / 4:
        return "simplest"
    return "balanced"


def knn_warning(study: Study) -> Iterator[Notice]:
    """In many dimensions the nearest rows are not near: their box spans most of every axis."""
    rows, dimensions = study.split.train.X.shape
    for entry in study.selection.leaders:
        if entry.model != "knn" or dimensions <= _MOST_DIMENSIONS_FOR_KNN:
            continue
        edge = (entry.params.get("n_neighbors", 5) / rows) ** (1 / dimensions)
        if _WIDE_NEIGHBOURHOOD < edge < 1:
            yield Notice(
                f"There are too many dimensions for kNN: with {dimensions} independent columns "
                f"and {rows} rows, neighbours would span {edge:.0%} of each column's range.",
                f"Hay demasiadas dimensiones para kNN: con {dimensions} columnas independientes y "
                f"{rows} filas, los vecinos abarcarían el {edge:.0%} del rango de cada columna.",
                serious=study.selection.best.model == "knn",
            )
