"""The section on why this model was chosen."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldwise.evaluation.coefficients import CoefficientPath
from foldwise.evaluation.complexity import Curve, Verdict
from foldwise.evaluation.learning import Learning
from foldwise.evaluation.study import Entry
from foldwise.report.axis import linear_axis, parameter_axis
from foldwise.report.blocks import Block, Chart, Gallery, Heading, Paragraph, Run, Section, Table
from foldwise.report.svg import ACCENT, COLOURS, CONTRAST, MUTED, Plot, bars, whisker
from foldwise.report.wording import number, percent, settings, whole

_NAMED_ON_A_PATH = 5
_LARGE_VARIANCE = 0.2
_VERDICTS: dict[Verdict, tuple[str, str]] = {
    "balanced": (
        "The choice is sound: no simpler or more flexible setting does clearly better.",
        "La elección es buena: ningún valor más simple o más flexible es claramente mejor.",
    ),
    "flat": (
        "This setting hardly matters: validation scores differ by less than their noise.",
        "Este parámetro apenas importa: las diferencias en validación son menores que su ruido.",
    ),
    "underfits": (
        "The choice underfits: a more flexible setting does better in validation.",
        "La elección subajusta: un valor más flexible da mejor resultado en validación.",
    ),
    "overfits": (
        "The choice overfits: a simpler setting does better in validation.",
        "La elección sobreajusta: un valor más simple da mejor resultado en validación.",
    ),
    "richest": (
        "It may underfit: the most flexible setting won, still improving. Widen the grid.",
        "Puede subajustar: ganó el valor más flexible, aún mejorando. Amplíe la rejilla.",
    ),
    "simplest": (
        "More flexibility overfits: the simplest setting won.",
        "Más flexibilidad sobreajusta: ganó el valor más simple.",
    ),
}


def search_section(run: Run) -> Section:
    return Section("search", run.say("Why this model", "Por qué este modelo"), list(_blocks(run)))


def _blocks(run: Run) -> Iterator[Block]:
    say, selection, found = run.say, run.study.selection, run.explanation
    tried, metric = len(selection.entries), say.metric_within(run.study.split.metric.name)
    yield Paragraph(
        say(
            f"{tried} candidates were scored on held-out training rows. This is the best of each "
            f"family. Metric: {metric}.",
            f"Se evaluaron {tried} candidatos en filas de entrenamiento reservadas. Este es el "
            f"mejor de cada familia. Métrica: {metric}.",
        )
    )
    if run.study.split.recipe.select == "one_se":
        yield Paragraph(
            say(
                "The simplest candidate within one standard error of the best score was chosen.",
                "Se eligió el candidato más simple a menos de un error estándar del mejor.",
            )
        )
    yield _leaderboard(run)
    yield run.notes([*selection.notices, *found.notices])
    yield _failures(run)
    yield from _convergence(run)
    if len(selection.members) > 1:
        yield from _ensemble(run)
    charts = [_complexity_chart(run, curve, place) for place, curve in enumerate(found.curves, 1)]
    if found.path:
        charts.append(_path_chart(run, found.path))
    if charts:
        yield Heading(say("Too simple or too flexible?", "¿Demasiado simple o demasiado flexible?"))
        yield Gallery(charts)
    if found.learning:
        yield from _learning(run, found.learning)


def _leaderboard(run: Run) -> Table:
    say, selection = run.say, run.study.selection
    leaders = [entry for entry in selection.leaders if np.isfinite(entry.mean)]
    ends = [(entry.mean, entry.mean - entry.se, entry.mean + entry.se) for entry in leaders]
    axis = linear_axis("", ends)
    rows = [
        [
            entry.model,
            number(entry.mean, 4),
            number(entry.se, 2),
            whisker(axis, *reach, selection.best.mean, ACCENT),
            number(entry.train_score, 4),
            settings(entry.params),
        ]
        for entry, reach in zip(leaders, ends, strict=True)
    ]
    names = ("model", "validation", "standard error", "", "training", "settings")
    chosen = [i for i, entry in enumerate(leaders) if entry.model == selection.best.model]
    return Table([say.heading(name) for name in names], rows, "tnntnq", marked=chosen)


def _failures(run: Run) -> Table:
    say = run.say
    counts = Counter((each.model, each.error) for each in run.study.selection.entries if each.error)
    rows = [[model, str(count), str(error)] for (model, error), count in counts.most_common(20)]
    head = [say.heading(name) for name in ("model", "candidates", "reason")]
    return Table(head, rows, "tnq", say("Candidates that failed", "Candidatos que fallaron"))


def _convergence(run: Run) -> Iterator[Block]:
    chain, *others = run.study.model.chains
    steps = getattr(chain.estimator, "n_iter_", None)
    limit = getattr(chain.estimator, "max_iter", None)
    if others or steps is None or limit is None or not hasattr(chain.estimator, "coef_"):
        return
    steps = int(np.max(steps))
    converged = getattr(chain.estimator, "converged_", steps < limit)
    en, es = ("converged in", "convergió en") if converged else ("gave up after", "se detuvo tras")
    text = run.say(
        f"The winner’s solver {en} {steps} iterations.",
        f"El algoritmo del modelo ganador {es} {steps} iteraciones.",
    )
    yield Paragraph(text, quiet=converged)


def _ensemble(run: Run) -> Iterator[Block]:
    say, selection = run.say, run.study.selection
    yield Heading(say("The ensemble", "El ensamble"))
    sign = 1 if run.study.split.metric.greater_is_better else -1
    singles = (each for each in selection.entries if each.candidate and np.isfinite(each.mean))
    single: Entry = max(singles, key=lambda entry: sign * entry.mean)
    gain = sign * (selection.best.mean - single.mean)
    scores = number(selection.best.mean, 4), number(single.mean, 4)
    share = f" ({percent(gain / abs(single.mean))})" if single.mean else ""
    yield Paragraph(
        say(
            f"It scores {scores[0]} in validation, against {scores[1]} for the best single model, "
            f"{single.model}: a gain of {number(gain, 2)}{share}.",
            f"Obtiene {scores[0]} en validación, frente a {scores[1]} del mejor modelo individual, "
            f"{single.model}: una ganancia de {number(gain, 2)}{share}.",
        )
    )
    rows = [
        [entry.model, percent(weight), number(entry.mean, 4), settings(entry.params)]
        for entry, weight in selection.members
    ]
    head = [say.heading(name) for name in ("member", "weight", "validation", "settings")]
    yield Table(head, rows, "tnnq")


def _complexity_chart(run: Run, curve: Curve, place: int) -> Chart:
    say = run.say
    low, high = (curve.validation + sign * np.nan_to_num(curve.se) for sign in (-1, 1))
    scores = linear_axis(say.metric(run.study.split.metric.name), curve.train, low, high)
    plot = Plot(parameter_axis(curve.parameter, curve.values), scores)
    chosen = curve.values[curve.chosen]
    plot.band(curve.values, low, high)
    plot.upright(chosen)
    plot.line(curve.values, curve.train, MUTED, say.heading("training"))
    plot.line(curve.values, curve.validation, ACCENT, say.heading("validation"))
    plot.dots([chosen], [curve.validation[curve.chosen]], CONTRAST, say("Chosen", "Elegido"), 9)
    title = f"{curve.model}: {curve.parameter} = {chosen:.4g}"
    return Chart(f"complexity_{place}", title, plot.svg(), say(*_VERDICTS[curve.verdict]))


def _path_chart(run: Run, path: CoefficientPath) -> Chart:
    say = run.say
    sizes = linear_axis(say("Coefficient", "Coeficiente"), path.coefficients)
    plot = Plot(parameter_axis(path.parameter, path.values), sizes)
    for line in path.coefficients.T[_NAMED_ON_A_PATH:]:
        plot.line(path.values, line, "#d5dade")
    for i, name in enumerate(path.features[:_NAMED_ON_A_PATH]):
        plot.line(path.values, path.coefficients[:, i], COLOURS[i], name)
    plot.upright(path.chosen)
    caption = say(
        "On the prepared scale, where sizes compare. The dashed line marks the choice.",
        "En la escala preparada, donde los tamaños son comparables. La línea marca la elección.",
    )
    title = say(
        f"{path.model}: coefficient paths", f"{path.model}: trayectoria de los coeficientes"
    )
    return Chart("coefficient_paths", title, plot.svg(), caption)


def _learning(run: Run, learning: Learning) -> Iterator[Block]:
    say, curve = run.say, learning.curve
    yield Heading(say("More data, or a richer model?", "¿Más datos o un modelo más rico?"))
    share = learning.variance / (learning.variance + learning.rest or 1)
    advice = say(
        "More rows would help little. Only better columns or a richer model could cut the rest.",
        "Más filas ayudarían poco. Solo mejores columnas o un modelo más rico reducirían el resto.",
    )
    if share >= _LARGE_VARIANCE:
        advice = say("More rows would help.", "Más filas ayudarían.")
    finding = say(
        f"Variance makes up {percent(share)} of the squared error.",
        f"La varianza supone el {percent(share)} del error cuadrático.",
    )
    yield Paragraph(f"{finding} {advice}")
    metric = say.metric(run.study.split.metric.name)
    rows = linear_axis(say("Training rows", "Filas de entrenamiento"), curve["rows"])
    plot = Plot(rows, linear_axis(metric, curve["train"], curve["validation"]))
    plot.line(curve["rows"], curve["train"], MUTED, say.heading("training"))
    plot.line(curve["rows"], curve["validation"], ACCENT, say.heading("validation"))
    plot.dots(curve["rows"], curve["validation"])
    parts = [say("Variance", "Varianza"), say("Bias and noise", "Sesgo y ruido")]
    caption = say(
        f"From refits to disjoint halves of {whole(learning.rows)} rows each.",
        f"A partir de reajustes en mitades disjuntas de {whole(learning.rows)} filas cada una.",
    )
    title = say("Parts of the squared error", "Partes del error cuadrático")
    split = Chart("variance", title, bars(parts, [learning.variance, learning.rest]), caption)
    title = say("Learning curve", "Curva de aprendizaje")
    yield Gallery([Chart("learning_curve", title, plot.svg()), split])
