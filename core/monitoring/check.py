"""A batch of new rows against a model's reference."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import metric_named
from foldwise.monitoring.performance import Labelled, Performance
from foldwise.monitoring.reference import Reference
from foldwise.monitoring.watch import FALSE_ALARM_RATE, Findings, Watch
from foldwise.predictor import Predictor
from foldwise.scoring.batches import Batch
from foldwise.scoring.predictions import prediction_in

_STANDARD_ERRORS = 4
_FEWEST_LABELS = 30


class Look(NamedTuple):
    typed: pd.DataFrame
    answers: pd.DataFrame
    labelled: Labelled | None = None
    trained_on: np.ndarray | None = None  # which of the labelled rows


def check(batch: Batch, reference: Reference) -> Findings:
    columns, predictions = Watch(reference.columns), Watch(reference.predictions)
    on_all, on_new = Performance(batch.predictor), Performance(batch.predictor)
    rows = problems = 0
    for _, look in batch.map(_look):
        columns.add(look.typed)
        predictions.add(look.answers)
        if look.labelled is not None and look.trained_on is not None:
            labelled = replace(look.labelled, positions=look.labelled.positions + rows)
            on_all.add(labelled)
            on_new.add(labelled.take(~look.trained_on))
        rows += len(look.answers)
        problems += int(look.answers["problem"].notna().sum())
    # Training rows are left out only if the batch is the training table grown. A few matches
    # stay in: with few distinct values, new rows equal old ones by chance.
    performance = on_new if on_all.rows - on_new.rows >= reference.training_rows / 2 else on_all
    scores = performance.scores()
    drift = _drift_table([columns, predictions], reference, batch.recipe.monitor.min_shift)
    alerts = [f"{row.column} drifted: {row.drifted}." for row in drift.itertuples() if row.drifted]
    alerts += _lost_accuracy(performance, scores, batch, reference)
    return Findings(rows, problems, drift, performance.rows, scores, alerts)


def _look(predictor: Predictor, raw: pd.DataFrame) -> Look:
    intake, target = predictor.intake, predictor.target
    frame, problem, broken = intake.read(raw, [target.column, *filter(None, [intake.weight])])
    answers = predictor.answers(frame, problem)
    if target.column not in frame:
        return Look(frame, answers)
    prediction = prediction_in(answers, target)
    usable = intake.is_labelled(frame) & ~broken & answers["prediction"].notna().to_numpy()
    # Weights stay in the user's unit, so that chunks add up.
    weight = frame[intake.weight].to_numpy(float) if intake.weight in frame else np.ones(len(raw))
    labelled = Labelled(intake.outcomes(frame), prediction, weight, np.arange(len(raw)))
    identified = set(intake.identity) <= set(raw)
    trained_on = predictor.trained_on(raw) if identified else np.zeros(len(raw), bool)
    return Look(frame, answers, labelled.take(usable), trained_on[usable])


def _drift_table(watches: list[Watch], reference: Reference, min_shift: float) -> pd.DataFrame:
    """What drifted comes first, then the largest shifts."""
    level = FALSE_ALARM_RATE / (len(reference.columns) + len(reference.predictions))
    rows = [row for watch in watches for row in watch.rows(min_shift, level)]
    return pd.DataFrame(sorted(rows, key=lambda row: (not row["drifted"], -row["shift"])))


def _lost_accuracy(
    performance: Performance, scores: dict[str, float], batch: Batch, reference: Reference
) -> list[str]:
    if performance.rows < _FEWEST_LABELS:
        return []
    loss = metric_named(None, batch.predictor.target)
    noise = np.hypot(performance.standard_error(loss), reference.loss_error or 0)
    margin = max(_STANDARD_ERRORS * noise, batch.recipe.monitor.min_shift * reference.loss)
    if not scores[loss.name] - reference.loss > margin:
        return []
    return [f"{loss.name} rose from {reference.loss:.4g} to {scores[loss.name]:.4g}."]
