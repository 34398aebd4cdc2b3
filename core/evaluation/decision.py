"""From a model's means or probabilities to its answer: a class, or a number with bounds."""

from dataclasses import dataclass

import numpy as np

from foldwise.evaluation.bounds import Bounds, fit_bounds
from foldwise.evaluation.metrics import Metric, cost_metric, metric_named
from foldwise.evaluation.sample import Resamples, Sample
from foldwise.rows import spaced
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.evaluation import CostSpec
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.section import Label
from foldwise.target import Target

# Recall, precision or specificity alone would push the threshold to 0 or 1.
_TUNED_FOR = ("f1", "balanced_accuracy", "mcc")
_MOST_THRESHOLDS = 1000


@dataclass(frozen=True)
class Decision:
    """Without a threshold or costs, the most probable class is predicted."""

    bounds: Bounds | None = None
    threshold: float | None = None
    positive: int = 1
    costs: np.ndarray | None = None  # (actual, predicted); the least expected cost is chosen
    tuned_for: str | None = None  # the metric that set the rule

    def columns(self, prediction: np.ndarray) -> dict[str, np.ndarray]:
        if self.bounds is None:
            return {"prediction": self.classes(prediction)}
        lower, upper = self.bounds.around(prediction)
        return {"prediction": prediction, "lower": lower, "upper": upper}

    def classes(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold is not None:
            is_positive = probabilities[:, self.positive] >= self.threshold
            return np.where(is_positive, self.positive, 1 - self.positive)
        if self.costs is not None:
            return (probabilities @ self.costs).argmin(axis=1)
        return probabilities.argmax(axis=1)


def check_decision(target: Target, recipe: Recipe) -> None:
    """Refuse a threshold or costs that do not fit the target, before any time is spent."""
    if recipe.threshold is not None and target.kind != "binary":
        raise FoldwiseError(
            f"threshold: '{target.column}' is a {target.kind} target, and a threshold needs a "
            "binary one. Remove the key."
        )
    if recipe.costs is not None:
        cost_matrix(recipe.costs, target)


def fit_decision(
    y: np.ndarray, oof: np.ndarray, weight: np.ndarray | None, target: Target, recipe: Recipe
) -> Decision:
    """Learn the rule from out-of-fold predictions."""
    check_decision(target, recipe)
    if not target.n_classes:
        return Decision(bounds=fit_bounds(y, oof, weight, recipe.coverage, target.kind == "count"))
    if recipe.threshold is not None:
        return Decision(threshold=recipe.threshold, positive=target.positive)
    metric = metric_named(recipe.metric, target)
    costs = metric.rank_costs(target.n_classes)
    if recipe.costs is not None:
        costs = cost_matrix(recipe.costs, target)
        metric = cost_metric(costs)
    sample = Sample(y, oof, weight)
    if target.kind == "binary" and (costs is not None or metric.name in _TUNED_FOR):
        threshold = _best_threshold(sample, metric, target.positive)
        return Decision(None, threshold, target.positive, tuned_for=metric.name)
    if costs is None and metric.name == "balanced_accuracy":
        rarity = np.divide(1, sample.actual, np.zeros_like(sample.actual), where=sample.actual > 0)
        costs = (1 - np.eye(target.n_classes)) * rarity.T
    return Decision(costs=costs, tuned_for=None if costs is None else metric.name)


def cross_decide(sample: Sample, parts: np.ndarray, target: Target, recipe: Recipe) -> np.ndarray:
    """The class predicted for each row, by a rule learned from the rows of the other parts."""
    chosen = np.empty(len(parts), np.intp)
    for part in np.unique(parts):
        inside = parts == part
        rest = sample.take(~inside)
        rule = fit_decision(rest.y, rest.prediction, rest.weight, target, recipe)
        chosen[inside] = rule.classes(sample.prediction[inside])
    return chosen


def cost_matrix(spec: CostSpec, target: Target) -> np.ndarray:
    """The cost of each (actual, predicted) pair of classes."""
    if not target.n_classes:
        raise FoldwiseError(
            f"costs: '{target.column}' is a {target.kind} target, and costs need classes. "
            "Remove the key."
        )
    costs = 1 - np.eye(target.n_classes)
    positive, negative = target.positive, 1 - target.positive
    named = {(negative, positive): spec.false_positive, (positive, negative): spec.false_negative}
    for pair, cost in named.items():
        if cost is None:
            continue
        if target.kind != "binary":
            raise FoldwiseError(
                f"costs: '{target.column}' has no positive class. List its costs under "
                "`mistakes`, each as {actual, predicted, cost}."
            )
        costs[pair] = cost
    for mistake in spec.mistakes:
        costs[_position(mistake.actual, target), _position(mistake.predicted, target)] = (
            mistake.cost
        )
    return costs


def _position(label: Label, target: Target) -> int:
    for position, known in enumerate(target.classes):
        if label == known or str(label) == str(known):
            return position
    hint = suggest(label, target.classes)
    raise FoldwiseError(f"costs: '{target.column}' has no class '{label}'. {hint}")


def _threshold_curve(
    sample: Sample, metric: Metric, positive: int
) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds between the observed probabilities, and the metric at each."""
    score = sample.prediction[:, positive]
    # The positives' own quantiles keep the grid fine where a rare class lies.
    sides = (np.sort(side) for side in (score, score[sample.y == positive]))
    seen = np.concatenate([side[spaced(len(side), _MOST_THRESHOLDS // 2)] for side in sides])
    edges = np.union1d(seen, [0.0, 1.0])
    thresholds = (edges[:-1] + edges[1:]) / 2
    cell = 2 * np.searchsorted(thresholds, score, side="right") + sample.y
    between = sample.sums(cell, 2 * len(edges)).reshape(-1, 2)
    below, above = between.cumsum(axis=0)[:-1], between[::-1].cumsum(axis=0)[-2::-1]
    # A threshold gives a confusion matrix: a resample of four rows, one for each of its cells.
    y, chosen = np.tile([0, 1], 2), np.repeat([1 - positive, positive], 2)
    matrices = Resamples(np.arange(4), np.hstack([below, above]))
    return thresholds, metric.values(Sample(y, np.zeros((4, 2)), None, chosen, matrices))


def _best_threshold(sample: Sample, metric: Metric, positive: int) -> float:
    thresholds, scores = _threshold_curve(sample, metric, positive)
    if np.isnan(scores).all():
        return 0.5
    gains = scores if metric.greater_is_better else -scores
    tied = thresholds[np.isclose(gains, np.nanmax(gains), rtol=1e-12, atol=0)]
    return float(tied[len(tied) // 2])
