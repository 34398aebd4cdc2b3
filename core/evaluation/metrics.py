"""The metrics of each kind of target."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from foldwise.evaluation import measures
from foldwise.evaluation.sample import Sample
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice
from foldwise.target import Target

Measure = Callable[[Sample], np.ndarray]

DEFAULT_METRICS = {
    "regression": "rmse",
    "count": "poisson_deviance",
    "binary": "log_loss",
    "multiclass": "log_loss",
    "ordinal": "rps",
}

_NO_ROWS = Notice("there are no rows to score", "no hay filas que evaluar")
_NOT_FINITE = Notice("some predictions are not finite", "algunas predicciones no son finitas")
_CONSTANT = Notice(
    "the target is constant in these rows", "la respuesta es constante en estas filas"
)
_ONE_CLASS = Notice("these rows hold only one class", "estas filas tienen una sola clase")
_NEVER_PREDICTED = Notice("a class is never predicted", "hay una clase que nunca se predice")


@dataclass(frozen=True)
class Metric:
    """A weighted score, pooled over rows."""

    name: str
    greater_is_better: bool
    measure: Measure | None = None  # default: the mean of `losses`
    losses: Measure | None = None  # one value per row, where the metric has them
    root: bool = False
    judges_classes: bool = False  # the classes predicted, and so the rule that picks them
    rank_power: int = 0  # an ordinal metric that charges |rank distance| ** this

    def values(self, sample: Sample) -> np.ndarray:
        """The metric for each of the sample's resamples."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.measure is not None:
                return self.measure(sample)
            assert self.losses is not None
            mean = sample.mean(self.losses(sample))
        return np.sqrt(mean) if self.root else mean

    def of(self, sample: Sample) -> float:
        if not len(sample.y) or not np.isfinite(sample.prediction).all():
            return np.nan
        return float(self.values(sample)[0])

    def score(
        self,
        y: np.ndarray,
        prediction: np.ndarray,
        weight: np.ndarray | None = None,
        chosen: np.ndarray | None = None,
    ) -> float:
        """NaN where undefined. `chosen` holds the classes that a model's own rule predicts."""
        return self.of(self._sample(y, prediction, weight, chosen))

    def standard_error(
        self,
        y: np.ndarray,
        prediction: np.ndarray,
        weight: np.ndarray | None = None,
        chosen: np.ndarray | None = None,
    ) -> float | None:
        """From the spread of the rows' losses; None for a metric without them."""
        if self.losses is None or len(y) < 2:
            return None
        sample = self._sample(y, prediction, weight, chosen)
        with np.errstate(divide="ignore", invalid="ignore"):
            losses = self.losses(sample)
            mean = sample.mean(losses)[0]
            deviations = sample.weights * (losses - mean) / sample.total[0]
        error = np.sqrt(deviations @ deviations * len(y) / (len(y) - 1))
        return float(error / (2 * np.sqrt(mean)) if self.root and mean > 0 else error)

    def rank_costs(self, n_classes: int) -> np.ndarray | None:
        """The cost of each (actual, predicted) pair, for a metric of rank distance."""
        ranks = np.arange(n_classes, dtype=float)
        return np.abs(ranks[:, None] - ranks) ** self.rank_power if self.rank_power else None

    def _sample(
        self,
        y: np.ndarray,
        prediction: np.ndarray,
        weight: np.ndarray | None,
        chosen: np.ndarray | None,
    ) -> Sample:
        prediction = np.asarray(prediction, float)
        if chosen is None and self.rank_power:
            chosen = (prediction @ self.rank_costs(prediction.shape[1])).argmin(axis=1)
        y = np.asarray(y, np.intp if prediction.ndim == 2 else float)
        return Sample(y, prediction, weight, chosen)


_of_classes = partial(Metric, judges_classes=True)


def why_undefined(sample: Sample) -> Notice:
    """The reason that a metric of this sample is NaN."""
    counted = sample.y[sample.weights > 0]
    if not len(counted):
        return _NO_ROWS
    if not np.isfinite(sample.prediction).all():
        return _NOT_FINITE
    if sample.prediction.ndim == 1:
        return _CONSTANT
    return _ONE_CLASS if counted.min() == counted.max() else _NEVER_PREDICTED


def all_metrics(target: Target) -> list[Metric]:
    """Every metric of the target's kind, its default first."""
    metrics = _class_metrics(target) if target.n_classes else _number_metrics(target)
    return sorted(metrics, key=lambda metric: metric.name != DEFAULT_METRICS[target.kind])


def metric_named(name: str | None, target: Target) -> Metric:
    metrics = {metric.name: metric for metric in all_metrics(target)}
    name = name or DEFAULT_METRICS[target.kind]
    if name not in metrics:
        raise FoldwiseError(
            f"metric: '{name}' is not a metric for the {target.kind} target '{target.column}'. "
            f"{suggest(name, metrics)}"
        )
    return metrics[name]


def cost_metric(costs: np.ndarray) -> Metric:
    """The mean cost of a row, given that of each (actual, predicted) pair."""
    return _of_classes("cost", False, losses=lambda sample: costs[sample.y, sample.classes])


def _number_metrics(target: Target) -> list[Metric]:
    metrics = [
        Metric("rmse", False, losses=measures.squared_error, root=True),
        Metric("mse", False, losses=measures.squared_error),
        Metric("mae", False, losses=measures.absolute_error),
        Metric("r2", True, measures.r2, measures.unexplained_share),
    ]
    if target.kind == "count":
        metrics.append(Metric("poisson_deviance", False, losses=measures.poisson_deviance))
    return metrics


def _class_metrics(target: Target) -> list[Metric]:
    positive = target.positive if target.kind == "binary" else None
    ordered = [
        Metric("rps", False, losses=measures.ranked_probability),
        _of_classes("rank_error", False, losses=measures.rank_error, rank_power=1),
        _of_classes("kappa", True, measures.kappa, rank_power=2),
    ]
    metrics = [
        *(ordered if target.kind == "ordinal" else []),
        Metric("log_loss", False, losses=measures.log_loss),
        Metric("brier", False, losses=measures.brier),
        Metric("roc_auc", True, _Ranking(measures.roc_auc, positive)),
        _of_classes("accuracy", True, losses=measures.is_right),
        _of_classes("balanced_accuracy", True, _ByClass(measures.recall, None)),
        _of_classes("recall", True, _ByClass(measures.recall, positive)),
        _of_classes("specificity", True, _ByClass(measures.specificity, positive)),
        _of_classes("precision", True, _ByClass(measures.precision, positive)),
        _of_classes("f1", True, _ByClass(measures.f1, positive)),
        _of_classes("mcc", True, measures.mcc),
    ]
    if positive is not None:
        area = _Ranking(measures.average_precision, positive)
        metrics.append(Metric("average_precision", True, area))
    return metrics


@dataclass(frozen=True)
class _ByClass:
    """A rate of the positive class, or its mean over classes."""

    rates: Measure
    positive: int | None

    def __call__(self, sample: Sample) -> np.ndarray:
        rates = self.rates(sample)
        return measures.macro(sample, rates) if self.positive is None else rates[:, self.positive]


@dataclass(frozen=True)
class _Ranking:
    """An area of the positive class against the rest, or its mean over classes."""

    area: Callable[[Sample, int], np.ndarray]
    positive: int | None

    def __call__(self, sample: Sample) -> np.ndarray:
        if self.positive is not None:
            return self.area(sample, self.positive)
        areas = [self.area(sample, position) for position in range(sample.n_classes)]
        return measures.macro(sample, np.column_stack(areas))
