"""Choosing the winner, and what the user should know about the choice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from foldwise.evaluation.study import Entry
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.training.board import Board, Result
from foldwise.training.ensemble import Ensemble

REFERENCES = ("baseline", "last_value")  # shown beside the models, and never selected


def competitors(board: Board) -> list[Result]:
    """The candidates with a score. If there is none, the run stops and says why."""
    tried = [result for result in board.results if result.entry.model not in REFERENCES]
    if scored := [result for result in tried if np.isfinite(result.entry.mean)]:
        return scored
    if errors := {result.entry.model: result.entry.error for result in tried if result.entry.error}:
        causes = "".join(
            f"\n  {', '.join(model for model in errors if errors[model] == error)}: {error}"
            for error in dict.fromkeys(errors.values())
        )
        raise FoldwiseError(f"Every model failed.{causes}")
    raise FoldwiseError(
        f"{board.held_out.metric.name} is undefined for every model on these rows. "
        "Choose another metric."
    )


def choose(board: Board, ensemble: Ensemble | None, rule: str) -> Result | Ensemble:
    singles = competitors(board)
    best: Result | Ensemble = min(singles, key=board.loss)
    loss = board.held_out.loss
    # The single model's score is flattered by having been the best; the ensemble's is not.
    if ensemble and len(ensemble.members) > 1 and loss(ensemble.entry.mean) < loss(best.entry.mean):
        best = ensemble
    if rule == "one_se":
        limit = loss(best.entry.mean) + np.nan_to_num(best.entry.se)
        near = [result for result in singles if board.loss(result) <= limit]
        return min(near, key=lambda r: (_complexity(r), board.loss(r)), default=best)
    return best


def _complexity(result: Result) -> tuple[Any, ...]:
    family, params = result.setting.family, result.entry.params
    values = [(params.get(name), sign) for name, sign in family.complexity.items()]
    # A parameter left out or set to None, such as max_depth, puts no limit on the model.
    sizes = [sign * float(v) if isinstance(v, Real) else np.inf for v, sign in values]
    return family.flexibility, family.name, *sizes


def leaders(entries: Sequence[Entry], best: Entry, board: Board) -> list[Entry]:
    """Each family's best, in rank order. The winner stands for its own family."""
    ranked = sorted(entries, key=lambda entry: board.held_out.loss(entry.mean))
    first = {entry.model: entry for entry in reversed(ranked)} | {best.model: best}
    return [entry for entry in ranked if entry is first[entry.model]]


def remarks(board: Board, winner: Result | Ensemble) -> list[Notice]:
    members = [winner] if isinstance(winner, Result) else [result for result, _ in winner.members]
    notices = [*_failures(board), *_skipped(board), *_no_better(board, winner.entry)]
    if isinstance(winner, Result):
        notices += _edges(board, winner)
    for model, warning in dict.fromkeys((r.entry.model, w) for r in members for w in r.warnings):
        notices.append(Notice(f"{model}: {warning}", f"Aviso al ajustar {model}: {warning}"))
    return notices


def _failures(board: Board) -> Iterator[Notice]:
    failed = [result.entry for result in board.results if result.entry.error]
    causes = {entry.model: entry.error for entry in reversed(failed)}
    for model, count in Counter(entry.model for entry in failed).items():
        total = sum(result.entry.model == model for result in board.results)
        yield Notice(
            f"{count} of {total} {model} candidates failed: {causes[model]}",
            f"Fallaron {count} de {total} candidatos de {model}: {causes[model]}",
            serious=True,
        )


def _skipped(board: Board) -> Iterator[Notice]:
    if counts := Counter(setting.family.name for setting in board.skipped):
        names = ", ".join(f"{model} ({count})" for model, count in counts.items())
        yield Notice(
            f"The time limit was reached, and these candidates were skipped: {names}.",
            f"Se alcanzó el límite de tiempo y se omitieron estos candidatos: {names}.",
            serious=True,
        )


def _no_better(board: Board, best: Entry) -> Iterator[Notice]:
    for result in board.results:
        if result.entry.model in REFERENCES and board.loss(result) <= board.held_out.loss(
            best.mean
        ):
            yield Notice(
                f"In cross-validation the selected model is no better than {result.entry.model}.",
                f"En validación cruzada, el modelo elegido no mejora a {result.entry.model}.",
                serious=True,
            )


def _edges(board: Board, winner: Result) -> Iterator[Notice]:
    line = [r.entry.params for r in board.results if r.setting.line == winner.setting.line]
    for name in winner.setting.family.complexity:
        values = {params.get(name) for params in line}
        if len(values) < 2 or not all(isinstance(value, Real) for value in values):
            continue
        value, ordered = winner.entry.params[name], np.sort(np.array([*values]))
        at_natural_limit = value == 0 or (value == 1 and name not in ("alpha", "C"))
        if value == ordered[-1] or (value == ordered[0] and not at_natural_limit):
            side = ("largest", "mayor") if value == ordered[-1] else ("smallest", "menor")
            yield Notice(
                f"The best {name} ({value:g}) is the {side[0]} tried, on the edge of the grid. "
                "A wider grid may do better.",
                f"El mejor {name} ({value:g}) es el {side[1]} de los probados, en el borde de la "
                "rejilla. Una rejilla más amplia podría mejorar.",
            )
