"""What the test rows give reason to worry about."""

from collections.abc import Iterator

import numpy as np

from foldwise.evaluation.sample import Sample
from foldwise.evaluation.study import Study
from foldwise.schemas.notice import Notice

_FEW_ROWS = 30
_MOST_CLASSES_NAMED = 5


def concerns(
    study: Study,
    sample: Sample,
    test: dict[str, float],
    intervals: dict[str, tuple[float, float]],
    lead: tuple[float, float, float],
) -> list[Notice]:
    """`lead` is the model's score less its rival's, with the interval of that difference."""
    name = study.split.metric.name
    return [
        *_no_gain(study, *lead),
        *_worse_than_validated(study, test[name], *intervals[name]),
        *_few_rows(len(sample.y)),
        *_neglected_classes(study, sample),
        *_short_coverage(study, test, intervals),
    ]


def _no_gain(study: Study, lead: float, low: float, high: float) -> Iterator[Notice]:
    en, es = ("a constant prediction", "una predicción constante")
    if study.split.history is not None:
        en, es = ("repeating the last value", "repetir el último valor")
    if (lead if study.split.metric.greater_is_better else -lead) <= 0:
        yield Notice(
            f"On the test rows the model does no better than {en}.",
            f"En las filas de prueba el modelo no es mejor que {es}.",
            serious=True,
        )
    elif low <= 0 <= high:
        yield Notice(
            f"The test rows cannot tell the model from {en}: its lead may be chance.",
            f"Las filas de prueba no distinguen el modelo de {es}: su ventaja puede ser azar.",
            serious=True,
        )


def _worse_than_validated(study: Study, value: float, low: float, high: float) -> Iterator[Notice]:
    best, metric = study.selection.best, study.split.metric
    shortfall = best.mean - high if metric.greater_is_better else low - best.mean
    if shortfall > 2 * best.se:
        yield Notice(
            f"The test {metric.name} ({value:.4g}) is clearly worse than in validation "
            f"({best.mean:.4g}): the test rows may differ from the training rows.",
            f"El {metric.name} de prueba ({value:.4g}) es claramente peor que en validación "
            f"({best.mean:.4g}): las filas de prueba pueden diferir de las de entrenamiento.",
            serious=True,
        )


def _few_rows(rows: int) -> Iterator[Notice]:
    if rows < _FEW_ROWS:
        yield Notice(
            f"The test set has only {rows} rows, so its metrics and their intervals are rough.",
            f"El conjunto de prueba tiene solo {rows} filas: sus métricas e intervalos son "
            "aproximados.",
            serious=True,
        )


def _neglected_classes(study: Study, sample: Sample) -> Iterator[Notice]:
    target = study.split.target
    if not target.n_classes:
        return

    def named(mask: np.ndarray) -> str:
        labels = [f"'{target.classes[position]}'" for position in np.flatnonzero(mask)]
        return ", ".join(labels[:_MOST_CLASSES_NAMED] + ["…"] * (len(labels) > _MOST_CLASSES_NAMED))

    if absent := named(sample.actual[0] == 0):
        yield Notice(
            f"No test row has the class {absent}; means over classes leave it out.",
            f"Ninguna fila de prueba tiene la clase {absent}; las medias por clase la omiten.",
        )
    if missed := named((sample.predicted[0] == 0) & (sample.actual[0] > 0)):
        yield Notice(
            f"The model never predicts {missed} on the test rows. Use its probabilities, or "
            "state costs in the recipe if missing that class matters.",
            f"El modelo nunca predice {missed} en las filas de prueba. Use sus probabilidades, o "
            "indique costes (costs) si importa no detectar esa clase.",
            serious=True,
        )


def _short_coverage(
    study: Study, test: dict[str, float], intervals: dict[str, tuple[float, float]]
) -> Iterator[Notice]:
    bounds = study.decision.bounds
    if bounds is not None and np.fmax(test["coverage"], intervals["coverage"][1]) < bounds.coverage:
        yield Notice(
            f"The bounds hold {test['coverage']:.1%} of the test rows, short of the "
            f"{bounds.coverage:.0%} intended.",
            f"Los límites contienen el {test['coverage']:.1%} de las filas de prueba, menos del "
            f"{bounds.coverage:.0%} previsto.",
            serious=True,
        )
