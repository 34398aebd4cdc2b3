"""Scoring the selected model, once, on the test rows."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from foldwise.evaluation import classes
from foldwise.evaluation.bootstrap import draw_resamples, flawless_interval, interval
from foldwise.evaluation.clusters import clusters
from foldwise.evaluation.concerns import concerns
from foldwise.evaluation.decision import Decision, cost_matrix, fit_decision
from foldwise.evaluation.metrics import Metric, all_metrics, cost_metric, why_undefined
from foldwise.evaluation.probes import some_rows
from foldwise.evaluation.sample import Resamples, Sample
from foldwise.evaluation.slices import slice_table
from foldwise.evaluation.study import Split, Study
from foldwise.rows import Rows
from foldwise.schemas.notice import Notice
from foldwise.search.fitted import fit_candidate

LAST_VALUE = "last_value"
_SHARES_OF_ROWS = ("accuracy", "coverage")
_ROWS_FOR_BASELINE_RULE = 20_000


@dataclass(frozen=True)
class Evaluation:
    """Without test rows the metrics are empty, and the tables are of out-of-fold predictions."""

    sample: Sample
    predictions: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    test: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    undefined: dict[str, Notice] = field(default_factory=dict)
    baseline: dict[str, float] = field(default_factory=dict)
    last_value: dict[str, float] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def evaluate(study: Study) -> Evaluation:
    split = study.split
    metrics = _metrics(study)
    if not len(split.test):
        return _from_folds(study, metrics)
    sample = judged(
        split.test, study.model.predict(split.test.X, split.test.offset), study.decision
    )
    baseline, last_value = _baseline(study), _last_value(study)
    shared = [metric for metric in metrics if metric.name != "coverage"]
    resamples = _resamples(split)
    resampled = replace(sample, resamples=resamples)
    test = _scores(sample, metrics)
    draws = {metric.name: metric.values(resampled) for metric in metrics}
    intervals = {name: interval(test[name], draws[name], resamples.n_units) for name in test}
    for name in _SHARES_OF_ROWS:
        if test.get(name) == 1:
            intervals[name] = flawless_interval(resamples.n_units)
    found = Evaluation(
        sample,
        _predictions(study, sample, split.test.ids),
        _tables(study, sample, split.test_frame, metrics),
        test,
        intervals,
        {name: why_undefined(sample) for name, value in test.items() if np.isnan(value)},
        _scores(baseline, shared),
        _scores(last_value, shared) if last_value else {},
    )
    rival = replace(last_value or baseline, resamples=resamples)
    name = split.metric.name
    lead = test[name] - (found.last_value or found.baseline)[name]
    lead_interval = interval(lead, draws[name] - split.metric.values(rival), resamples.n_units)
    notices = concerns(study, sample, test, found.intervals, (lead, *lead_interval))
    return replace(found, tables={"metrics": _metric_table(found)} | found.tables, notices=notices)


def judged(rows: Rows, prediction: np.ndarray, decision: Decision) -> Sample:
    chosen = decision.classes(prediction) if prediction.ndim == 2 else None
    return Sample(rows.y, prediction, rows.weight, chosen)


def _from_folds(study: Study, metrics: list[Metric]) -> Evaluation:
    split, selection = study.split, study.selection
    # Repeated folds score a row several times; it is shown once.
    positions, first = np.unique(selection.scored, return_index=True)
    rows = split.train.with_features(split.train_frame[split.recipe.slices]).take(positions)
    sample = judged(rows, selection.out_of_fold[first], study.decision)
    nothing = np.array([], int)
    predictions = _predictions(study, sample.take(nothing), nothing)
    return Evaluation(sample, predictions, _tables(study, sample, rows.X, metrics))


def _metrics(study: Study) -> list[Metric]:
    """The metric that selected the model comes first."""
    split = study.split
    metrics = all_metrics(split.target)
    if split.recipe.costs is not None:
        metrics.insert(0, cost_metric(cost_matrix(split.recipe.costs, split.target)))
    if (bounds := study.decision.bounds) is not None:
        metrics.append(Metric("coverage", True, losses=lambda s: bounds.hold(s.y, s.prediction)))
    return sorted(metrics, key=lambda metric: metric.name != split.metric.name)


def _scores(sample: Sample, metrics: list[Metric]) -> dict[str, float]:
    return {metric.name: metric.of(sample) for metric in metrics}


def _baseline(study: Study) -> Sample:
    """Where the model's decision rule was tuned, the baseline's is too."""
    split, decision = study.split, study.decision
    if decision.tuned_for:
        rows = some_rows(split.train, _ROWS_FOR_BASELINE_RULE, split.recipe.split.seed)
        constant = study.baseline.predict(rows.X)
        decision = fit_decision(rows.y, constant, rows.weight, split.target, split.recipe)
    return judged(split.test, study.baseline.predict(split.test.X, split.test.offset), decision)


def _last_value(study: Study) -> Sample | None:
    split = study.split
    for entry in study.selection.leaders:
        if entry.model == LAST_VALUE and entry.candidate and not entry.error:
            train = split.train.with_features(split.train_frame)
            forecast = fit_candidate(entry.candidate, train, split.target.n_classes)
            prediction = forecast.predict(split.test_frame, split.test.offset)
            return judged(split.test, prediction, study.decision)
    return None


def _resamples(split: Split) -> Resamples:
    spec = split.recipe.split
    return draw_resamples(
        clusters(split.test_frame, spec, slice(None)),
        spec.seed,
        in_time_order=spec.time is not None and spec.group is None,
        draws=int(np.clip(4000 // max(split.target.n_classes, 1), 200, 1000)),
    )


def _tables(
    study: Study, sample: Sample, frame: pd.DataFrame, metrics: list[Metric]
) -> dict[str, pd.DataFrame]:
    target, tables = study.split.target, {}
    if target.n_classes:
        tables["classes"] = classes.class_table(sample, target)
        tables["confusion"] = classes.confusion_table(sample, target)
        tables["calibration"] = classes.calibration_table(sample, target)
    columns = (_as_written(study.split, frame[name]) for name in study.split.recipe.slices)
    if slices := [slice_table(sample, column, metrics) for column in columns]:
        tables["slices"] = pd.concat(slices, ignore_index=True)
    return tables


def _as_written(split: Split, column: pd.Series) -> pd.Series:
    name = str(column.name)
    return (
        column.map(split.boolean_words(name)) if split.dataset.types[name] == "boolean" else column
    )


def _metric_table(found: Evaluation) -> pd.DataFrame:
    low, high = zip(*found.intervals.values(), strict=True)
    table = pd.DataFrame({"metric": list(found.test), "value": found.test.values()})
    table = table.assign(low=low, high=high, baseline=table["metric"].map(found.baseline))
    if found.last_value:
        table[LAST_VALUE] = table["metric"].map(found.last_value)
    return table.assign(note=[found.undefined.get(name) for name in found.test])


def _predictions(study: Study, sample: Sample, ids: np.ndarray | None) -> pd.DataFrame:
    """`row` counts the rows of the table from 1."""
    target = study.split.target
    columns = {"actual": sample.y, **study.decision.columns(sample.prediction)}
    if target.n_classes:
        labels = pd.Series(target.classes).to_numpy()
        columns = {name: labels[positions] for name, positions in columns.items()}
        names = (f"probability_{label}" for label in target.classes)
        columns |= dict(zip(names, sample.prediction.T, strict=True))
    return pd.DataFrame(({} if ids is None else {"row": ids + 1}) | columns)
