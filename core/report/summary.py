"""The first screen: what was predicted, how well, against what, from what, and with what doubts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from foldwise.evaluation.evaluate import LAST_VALUE
from foldwise.report.blocks import Chart, Notes, Run
from foldwise.report.data import diagnoses
from foldwise.report.drivers import importance_chart
from foldwise.report.wording import number, percent, span, whole

_DRIVERS = 7
_MOST_WORRIES = 5
_COMPANIONS = {
    "regression": ("r2", "mae"),
    "count": ("mae", "r2"),
    "binary": ("roc_auc", "accuracy"),
    "multiclass": ("accuracy", "f1"),
    "ordinal": ("rank_error", "accuracy"),
}


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Summary:
    verb: str
    target: str
    lede: str
    cards: list[Card]
    drivers: Chart
    worries_title: str
    worries: Notes


def summarise(run: Run) -> Summary:
    say = run.say
    return Summary(
        say("Predicting", "Predicción de"),
        run.study.split.target.column,
        f"{_kind(run)} {_rows(run)}",
        [*_scores(run), _model(run)],
        _drivers(run),
        say("What to worry about", "Qué conviene vigilar"),
        _worries(run),
    )


def _kind(run: Run) -> str:
    say, target = run.say, run.study.split.target
    classes, n = target.classes, target.n_classes
    if target.kind == "binary":
        positive = classes[target.positive]
        return say(
            f"Two classes; the positive one is “{positive}”.",
            f"Dos clases; la positiva es «{positive}».",
        )
    if target.kind == "ordinal":
        return say(
            f"{n} ordered classes, from “{classes[0]}” to “{classes[-1]}”.",
            f"{n} clases ordenadas, de «{classes[0]}» a «{classes[-1]}».",
        )
    if target.kind == "multiclass":
        return say(f"One of {n} classes.", f"Una de {n} clases.")
    if target.exposure:
        exposure = target.exposure
        return say(
            f"A count, with exposure {exposure}.", f"Un recuento, con exposición {exposure}."
        )
    if target.kind == "count":
        return say("A count.", "Un recuento.")
    return say("A continuous number.", "Un número continuo.")


def _rows(run: Run) -> str:
    say, split = run.say, run.study.split
    train, test, columns = whole(len(split.train)), whole(len(split.test)), split.train.X.shape[1]
    plural = "" if columns == 1 else "s"
    learned = say(
        f"Learned from {train} rows and {columns} column{plural}",
        f"Entrenado con {train} filas y {columns} columna{plural}",
    )
    if weight := split.recipe.weight:
        learned += say(f", weighted by {weight}", f", con pesos {weight}")
    if not len(split.test):
        return learned + say(
            ". No rows were kept for a test.", ". No se reservaron filas de prueba."
        )
    return learned + say(
        f", and tested on {test} rows that steered no choice.",
        f", y probado en {test} filas que no guiaron ninguna decisión.",
    )


def _scores(run: Run) -> list[Card]:
    say, found, split = run.say, run.evaluation, run.study.split
    name = split.metric.name
    if found.test:
        rival = (found.last_value or found.baseline)[name]
        companion = next(each for each in _COMPANIONS[split.target.kind] if each != name)
        return [_tested(run, name), _rival(run, found.test[name], rival), _tested(run, companion)]
    best = run.study.selection.best
    means = {entry.model: entry.mean for entry in run.study.selection.leaders}
    label = say(f"{say.metric(name)}, cross-validated", f"{say.metric(name)}, validación cruzada")
    detail = say(f"standard error {number(best.se)}", f"error estándar {number(best.se)}")
    rival = means.get(LAST_VALUE, means.get("baseline", math.nan))
    return [Card(label, number(best.mean), detail), _rival(run, best.mean, rival)]


def _tested(run: Run, name: str) -> Card:
    say, found = run.say, run.evaluation
    label = say(f"{say.metric(name)}, test rows", f"{say.metric(name)}, en prueba")
    if name in found.undefined:
        return Card(label, say.undefined, say.notice(found.undefined[name]))
    low, high = found.intervals[name]
    detail = say(f"95% interval {span(low, high)}", f"intervalo del 95% {span(low, high)}")
    if math.isnan(low):
        detail = say("these rows give no interval", "estas filas no dan un intervalo")
    return Card(label, number(found.test[name]), detail)


def _rival(run: Run, score: float, rival: float) -> Card:
    say, split = run.say, run.study.split
    label = say("A constant prediction", "Una predicción constante")
    if split.history is not None:
        label = say("Repeating the last value", "Repetir el último valor")
    if math.isnan(rival) or math.isnan(score):
        return Card(label, say.undefined if math.isnan(rival) else number(rival), "")
    if split.metric.greater_is_better or rival == 0:
        is_higher, gap = score >= rival, number(abs(score - rival))
        en, es = ("higher", "más") if is_higher else ("lower", "menos")
        detail = say(f"the model scores {gap} {en}", f"el modelo obtiene {gap} {es}")
    else:
        en, es = ("lower", "menor") if score <= rival else ("higher", "mayor")
        gap = percent(abs(1 - score / rival))
        detail = say(f"the model’s error is {gap} {en}", f"el error del modelo es un {gap} {es}")
    return Card(label, number(rival), detail)


def _model(run: Run) -> Card:
    say, selection = run.say, run.study.selection
    tried = len(selection.entries)
    detail = say(f"chosen from {tried} candidates", f"elegido entre {tried} candidatos")
    if len(selection.members) > 1:
        detail = " + ".join(dict.fromkeys(entry.model for entry, _ in selection.members))
    return Card(say("Model", "Modelo"), selection.best.model, detail)


def _drivers(run: Run) -> Chart:
    title = run.say("What drives it", "Qué influye más")
    if run.explanation.importance.empty:
        why = run.say("Not measured under explain: none.", "No se mide con explain: none.")
        return Chart("", title, Markup(), why)
    helpful = int((run.explanation.importance["importance"] > 0).sum())
    chart = importance_chart(run, min(helpful or 1, _DRIVERS), whiskers=False)
    return Chart("", title, chart.svg, chart.caption)


def _worries(run: Run) -> Notes:
    """Leaks come with the split, and go first: they void every figure on the page."""
    say, split = run.say, run.study.split
    notices = [
        *split.notices,
        *run.evaluation.notices,
        *split.dataset.notices,
        *run.study.selection.notices,
        *(notice for diagnosis in diagnoses(run) for notice in diagnosis.notices),
        *run.explanation.notices,
    ]
    items = run.notes(notice for notice in notices if notice.serious).items
    if (more := len(items) - _MOST_WORRIES) > 1:
        rest = say(f"{more} more are marked below.", f"Hay {more} más, marcados abajo.")
        return Notes([*items[:_MOST_WORRIES], (rest, False)])
    return Notes(
        [*items, *((text, False) for text in _checks(run, bool(items)))][: _MOST_WORRIES + 1]
    )


def _checks(run: Run, has_warnings: bool) -> Iterator[str]:
    """What is worth a look even when nothing is wrong."""
    say, found, study = run.say, run.evaluation, run.study
    if not has_warnings:
        yield say("No check raised a warning.", "Ninguna comprobación dio un aviso.")
    if found.test and (name := study.split.metric.name) not in found.undefined:
        validated, tested = number(study.selection.best.mean), number(found.test[name])
        yield say(
            f"{say.metric(name)} was {validated} in validation and {tested} on the test rows.",
            f"{say.metric(name)}: {validated} en validación y {tested} en las filas de prueba.",
        )
    if found.test and study.decision.bounds:
        wanted, held = percent(study.decision.bounds.coverage), percent(found.test["coverage"])
        yield say(
            f"The {wanted} prediction bounds hold {held} of the test rows.",
            f"Los límites de predicción del {wanted} contienen el {held} de las filas de prueba.",
        )
    if unestimated := int(run.explanation.effects["estimate"].isna().sum()):
        total = len(run.explanation.effects)
        yield say(
            f"Terms of the plain model without an estimate: {unestimated} of {total}. See Effects.",
            f"Términos del modelo simple sin estimación: {unestimated} de {total}. Vea Efectos.",
        )
    if "classes" in found.tables:
        label, recall = (
            found.tables["classes"].nsmallest(1, "recall")[["class", "recall"]].to_numpy(object)[0]
        )
        if 0 < recall < 1:
            yield say(
                f"The hardest class is “{label}”: {percent(recall)} of its rows are found.",
                f"La clase más difícil es «{label}»: se detecta el {percent(recall)} de sus filas.",
            )
