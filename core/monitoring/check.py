"""A batch of new rows against a model's reference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import metric_named
from foldwise.monitoring.reference import Reference
from foldwise.monitoring.watch import FALSE_ALARM_RATE, Findings, Watch
from foldwise.predictor import Predictor
from foldwise.scoring.batches import Batch
from foldwise.scoring.predictions import prediction_in

_STANDARD_ERRORS = 4
_FEWEST_LABELS = 30


@dataclass(frozen=True)
class Labelled:
    y: np.ndarray
    prediction: np.ndarray
    weight: np.ndarray | None
    trained_on: np.ndarray


def check(batch: Batch, reference: Reference) -> Findings:
    watches = Watch(reference.columns), Watch(reference.predictions)
    rows = problems = 0
    labelled = []
    for _, (typed, answers, labels) in batch.map(_look):
        rows += len(answers)
        problems += int(answers["problem"].notna().sum())
        watches[0].add(typed)
        watches[1].add(answers)
        labelled += [labels] if labels else []
    min_shift = batch.recipe.monitor.min_shift
    level = FALSE_ALARM_RATE / (len(reference.columns) + len(reference.predictions))
    drift = pd.DataFrame([row for watch in watches for row in watch.rows(min_shift, level)])
    drift = drift.sort_values("shift", ascending=False, kind="stable")
    drift = drift.sort_values("drifted", key=lambda text: text == "", kind="stable")
    alerts = [f"{r.column} drifted: {r.drifted}." for r in drift.itertuples() if r.drifted]
    fresh = _fresh(labelled, reference)
    if fresh is None:
        return Findings(rows, problems, drift, 0, {}, alerts)
    performance, lost = _performance(fresh, batch, reference)
    return Findings(rows, problems, drift, len(fresh.y), performance, alerts + lost)


def _look(
    predictor: Predictor, raw: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, Labelled | None]:
    intake, target = predictor.intake, predictor.target
    frame, problem, broken = intake.read(raw, [target.column, *filter(None, [intake.weight])])
    answers = predictor.answers(frame, problem)
    if target.column not in frame or not (usable := intake.is_labelled(frame) & ~broken).any():
        return frame, answers, None
    # Each chunk's weights stay in the user's unit, so that chunks add up.
    weight = frame[intake.weight].to_numpy(float)[usable] if intake.weight in frame else None
    identified = set(intake.identity) <= set(raw)
    trained_on = predictor.trained_on(raw) if identified else np.zeros(len(raw), bool)
    y, prediction = intake.rows(frame[usable]).y, prediction_in(answers, target)[usable]
    return frame, answers, Labelled(y, prediction, weight, trained_on[usable])


def _fresh(parts: list[Labelled], reference: Reference) -> Labelled | None:
    """The labelled rows, without the training rows if the batch is the training table grown.

    A few matches are left in: with few distinct values, new rows equal old ones by chance.
    """
    grown = sum(part.trained_on.sum() for part in parts) >= reference.training_rows / 2
    kept = [~part.trained_on | (not grown) for part in parts]
    if not any(mask.any() for mask in kept):
        return None

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(p, field)[m] for p, m in zip(parts, kept, strict=True)])

    weight = None if parts[0].weight is None else joined("weight")
    return Labelled(joined("y"), joined("prediction"), weight, joined("trained_on"))


def _performance(
    rows: Labelled, batch: Batch, reference: Reference
) -> tuple[dict[str, float], list[str]]:
    target, scored = batch.predictor.target, (rows.y, rows.prediction, rows.weight)
    loss = metric_named(None, target)
    scores = {
        m.name: m.score(*scored) for m in (loss, metric_named(batch.predictor.metric, target))
    }
    noise = np.hypot(loss.standard_error(*scored) or 0, reference.loss_error or 0)
    margin = max(_STANDARD_ERRORS * noise, batch.recipe.monitor.min_shift * reference.loss)
    if len(rows.y) < _FEWEST_LABELS or not scores[loss.name] - reference.loss > margin:
        return scores, []
    return scores, [f"{loss.name} rose from {reference.loss:.4g} to {scores[loss.name]:.4g}."]
