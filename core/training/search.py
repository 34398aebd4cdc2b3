"""The search stage: try the candidates, choose one, and fit the model that is kept."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from foldwise.evaluation.decision import fit_decision
from foldwise.evaluation.study import Selection, Split, Study
from foldwise.models import Family, Plan, family_named
from foldwise.models.parameters import refuse_unknown
from foldwise.predictor import Predictor
from foldwise.schemas.errors import FoldwiseError
from foldwise.search.engine import Candidate
from foldwise.search.executor import executor_for
from foldwise.steps import Preparation
from foldwise.training.board import Board, Result
from foldwise.training.choice import choose, competitors, leaders, remarks
from foldwise.training.ensemble import STEPS, Ensemble, build_ensemble
from foldwise.training.final import final_model, refit
from foldwise.training.held_out import HeldOut
from foldwise.training.portfolio import Portfolio
from foldwise.training.settings import Setting, expand

# Above this, one refit is as good as the fold models together, and several times smaller.
MOST_ROWS_FOR_FOLD_MODELS = 2_000
_EXAMPLE_ROWS = 5


def search(
    split: Split,
    preparation: Preparation,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Study:
    recipe = split.recipe
    with executor_for(recipe.compute) as executor:
        board = Board(HeldOut(split), executor, checkpoint, progress)
        _try_candidates(board, split, preparation)
        ensemble = _ensemble(board, split)
        winner = choose(board, ensemble, recipe.select)
        members = [(winner, 1.0)] if isinstance(winner, Result) else winner.members
        sharpness = 1.0 if isinstance(winner, Result) else winner.sharpness
        model = final_model(members, sharpness, split, executor)
    selection = _selection(board, ensemble, winner, members)
    held_out = board.held_out
    decision = fit_decision(held_out.y, winner.held_out, held_out.weight, split.target, recipe)
    example = split.dataset.raw.take(split.train_frame.index[-_EXAMPLE_ROWS:])
    predictor = Predictor(
        split.intake,
        model,
        decision,
        split.metric.name,
        np.sort(split.train_keys),
        example[split.intake.inputs].reset_index(drop=True),
    )
    constant = [(board.results[0].entry, 1.0)]
    baseline = refit(constant, split.target, split.train)
    again = partial(refit, selection.members, split.target, sharpness=sharpness)
    return Study(split, preparation, selection, model, baseline, decision, predictor, again)


def _try_candidates(board: Board, split: Split, preparation: Preparation) -> None:
    recipe = split.recipe
    deadline = recipe.time_limit and time.time() + recipe.time_limit
    keep = _wants_ensemble(split) and _averages_folds(split)
    named = [Plan(name, grid) for name, grid in (recipe.models or {}).items() if name != "ensemble"]
    named = [plan for plan in named if plan.model != "baseline"]
    if not named and not _wants_ensemble(split):
        raise FoldwiseError("models: name at least one model; the baseline is always shown.")
    rounds = [named] if named else Portfolio(split).rounds(board)
    board.run(expand([Plan("baseline")], split, preparation))
    if split.history:
        forecast = Candidate((), split.history.last_value(split.target))
        family = replace(family_named("baseline", split.target), name="last_value")
        rows = split.train.with_features(split.train_frame[[split.history.last_column]])
        board.run([Setting(family, {}, forecast, ("last_value",))], rows=rows)
    for number, plans in enumerate(rounds):
        settings = expand(plans, split, preparation)
        if deadline and number == 0:  # however short the limit, there is a model to keep
            first = [setting for setting in settings if setting.line == settings[0].line]
            board.run(first, keep_models=keep)
            settings = settings[len(first) :]
        board.run(settings, keep_models=keep, deadline=deadline)


def _wants_ensemble(split: Split) -> bool:
    return split.recipe.models is None or "ensemble" in split.recipe.models


def _averages_folds(split: Split) -> bool:
    """Only in shuffled k-fold has every fold model seen a fair and large share of the rows."""
    spec = split.recipe.split
    shuffled = spec.time is None and spec.validation is None and spec.folds != "loo"
    return (
        shuffled and 3 <= len(split.folds) <= 20 and len(split.train) <= MOST_ROWS_FOR_FOLD_MODELS
    )


def _ensemble(board: Board, split: Split) -> Ensemble | None:
    if not _wants_ensemble(split) or len(board.held_out.y) < 2:
        return None
    settings = (split.recipe.models or {}).get("ensemble", {})
    refuse_unknown(settings, ["steps"])
    return build_ensemble(competitors(board), board.held_out, int(settings.get("steps", STEPS)))


def _selection(
    board: Board,
    ensemble: Ensemble | None,
    winner: Result | Ensemble,
    members: list[tuple[Result, float]],
) -> Selection:
    entries = [result.entry for result in board.results] + ([ensemble.entry] if ensemble else [])
    families: list[Family] = [result.setting.family for result in board.results]
    return Selection(
        entries=entries,
        best=winner.entry,
        leaders=leaders(entries, winner.entry, board),
        members=[(result.entry, weight) for result, weight in members],
        complexity={family.name: dict(family.complexity) for family in families},
        scored=board.held_out.positions,
        out_of_fold=winner.held_out,
        notices=remarks(board, winner),
    )
