"""Whether a new model deserves to be the champion."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.metrics import Metric, metric_named
from foldwise.evaluation.study import Split, Study
from foldwise.predictor import Predictor
from foldwise.schemas.errors import FoldwiseError
from foldwise.scoring.predictions import prediction_in

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    figures: dict[str, float] = field(default_factory=dict)


class Answers(NamedTuple):
    y: np.ndarray
    prediction: np.ndarray
    weight: np.ndarray | None
    chosen: np.ndarray | None  # the classes predicted


def check_thresholds(split: Split) -> None:
    """Refuse, before the search, thresholds that no model could be held to."""
    thresholds = split.recipe.promotion.thresholds
    if thresholds and not len(split.test):
        raise FoldwiseError("promotion.thresholds need test rows. Set split.test above 0.")
    for name in thresholds:
        metric_named(name, split.target)


def qualification(study: Study, evaluation: Evaluation) -> Verdict:
    """The model against the baseline and the recipe's thresholds."""
    split = study.split
    if not split.recipe.promotion.automatic:
        return Verdict(False, "The recipe leaves promotion to `foldwise promote`.")
    metric, own, baseline = _against_baseline(study, evaluation)
    versus = f"{metric.name} {own:.4g} against {baseline:.4g}"
    if not _gain(metric, own, baseline) > 0:
        return Verdict(False, f"It does not beat the baseline: {versus}.")
    for name, limit in split.recipe.promotion.thresholds.items():
        required = metric_named(name, split.target)
        value = evaluation.test.get(required.name, np.nan)
        if not _gain(required, value, limit) >= 0:
            return Verdict(False, f"Its test {name} of {value:.4g} misses the threshold {limit:g}.")
    return Verdict(True, f"It beats the baseline ({versus}), and there was no champion.")


def contest(study: Study, champion: Predictor, raw: pd.DataFrame) -> Verdict:
    """The model against the champion, on the rows of `raw` that neither was trained on."""
    challenger, metric = study.predictor, study.split.metric
    if _task(champion) != _task(challenger):
        return Verdict(False, "The champion predicts another target, so they cannot be compared.")
    try:
        fresh = ~(challenger.trained_on(raw) | champion.trained_on(raw))
        own, rival = _shared_rows(raw, fresh, challenger, champion)
    except FoldwiseError as error:
        return Verdict(False, f"The champion cannot score this data. {error}")
    rows, needed = len(own.y), study.split.recipe.promotion.min_rows
    if rows < needed:
        reason = f"Only {rows} rows are new to both it and the champion; {needed} are needed."
        return Verdict(False, reason, {"promotion_rows": rows})
    scores = [metric.score(*model) for model in (own, rival)]
    promoted = bool(_gain(metric, *scores) >= -_ROUNDING * abs(scores[1]))
    return Verdict(
        promoted,
        f"It is {'no worse' if promoted else 'worse'} than the champion on {rows} rows new to "
        f"both: {metric.name} {scores[0]:.4g} against {scores[1]:.4g}.",
        {
            "promotion_rows": rows,
            "promotion_challenger": scores[0],
            "promotion_champion": scores[1],
        },
    )


def _against_baseline(study: Study, evaluation: Evaluation) -> tuple[Metric, float, float]:
    """The metric, the model's score and the baseline's.

    A constant has no precision or MCC, so the kind's default loss stands in for those.
    """
    split, selection = study.split, study.selection
    metric, loss = split.metric, metric_named(None, split.target)
    # A forecast has to beat the last known value, which is the harder baseline.
    if evaluation.test:
        scores = evaluation.last_value or evaluation.baseline
        metric = loss if np.isnan(scores[metric.name]) else metric
        return metric, evaluation.test[metric.name], scores[metric.name]
    means = {entry.model: entry.mean for entry in selection.leaders}
    if not np.isnan(baseline := means.get("last_value", means["baseline"])):
        return metric, selection.best.mean, baseline
    rows = split.train.take(selection.scored)
    both = (selection.out_of_fold, study.baseline.predict(rows.X, rows.offset))
    own, baseline = (loss.score(rows.y, prediction, rows.weight) for prediction in both)
    return loss, own, baseline


def _shared_rows(
    raw: pd.DataFrame, fresh: np.ndarray, challenger: Predictor, champion: Predictor
) -> tuple[Answers, Answers]:
    """What each makes of the same rows, by its own decision rule."""
    # Lagged columns are built from the rows before, so a series is scored whole.
    if challenger.history is None and champion.history is None and fresh.any():
        raw, fresh = raw[fresh], fresh[fresh]
    labelled, y, prediction, weight = challenger.labelled(raw)
    answers, target = champion.predict(raw)[labelled], challenger.target
    rival = prediction_in(answers, target)
    kept = fresh[labelled] & ~pd.DataFrame(rival).isna().any(axis=1).to_numpy()
    y, weight = y[kept], None if weight is None else weight[kept]
    own_choice = rival_choice = None
    if target.n_classes:
        own_choice = challenger.decision.classes(prediction[kept])
        named = pd.Index(map(str, target.classes)).get_indexer(answers["prediction"][kept].map(str))
        # A class that the new data lacks is a wrong answer.
        rival_choice = np.where(named < 0, (y + 1) % target.n_classes, named)
    return (
        Answers(y, prediction[kept], weight, own_choice),
        Answers(y, rival[kept], weight, rival_choice),
    )


def _task(predictor: Predictor) -> tuple[str, bool]:
    return predictor.target.column, bool(predictor.target.n_classes)


def _gain(metric: Metric, value: float, other: float) -> float:
    return value - other if metric.greater_is_better else other - value
