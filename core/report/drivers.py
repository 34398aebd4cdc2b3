"""The section on what drives the selected model."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from foldwise.evaluation.dependence import Dependence, Regions
from foldwise.evaluation.metrics import DEFAULT_METRICS
from foldwise.report.axis import date_axis, linear_axis
from foldwise.report.blocks import Block, Chart, Gallery, Heading, Paragraph, Run, Section, Table
from foldwise.report.svg import COLOURS, MUTED, WIDE, Plot, bars

_MOST_LINES = 5
_OPEN_WORD_LISTS = 12
_MOST_WORD_LISTS = 100


def drivers_section(run: Run) -> Section:
    return Section("drivers", run.say("Drivers", "Factores"), list(_blocks(run)))


def _blocks(run: Run) -> Iterator[Block]:
    say, found = run.say, run.explanation
    if found.importance.empty:
        return
    yield Paragraph(
        say(
            "What the selected model relies on, which need not be a cause. Columns that repeat "
            "each other share their credit.",
            "En qué se apoya el modelo elegido, lo que no implica causa. Las columnas redundantes "
            "se reparten el mérito.",
        )
    )
    charts = [importance_chart(run, len(found.importance))]
    yield Gallery(
        [*charts, _regions_chart(run, found.regions)] if found.regions else charts, wide=True
    )
    if found.dependence:
        yield Heading(say("Partial dependence", "Dependencia parcial"))
        yield Paragraph(
            say(
                "The mean prediction when one column is set to each value and the rest are kept.",
                "La predicción media al fijar una columna en cada valor y mantener las demás.",
            )
        )
        yield Gallery([_dependence_chart(run, *pair) for pair in enumerate(found.dependence, 1)])
    if len(found.words):
        yield Heading(say("Telling words", "Palabras reveladoras"))
        yield _words(run)
    if len(found.coefficients):
        yield from _coefficients(run)


def importance_chart(run: Run, most: int, *, whiskers: bool = True) -> Chart:
    say, found = run.say, run.explanation
    top, columns = found.importance.head(most), run.study.split.train.X.shape[1]
    metric = say.metric_within(DEFAULT_METRICS[run.study.split.target.kind])
    en, es = ("test", "prueba") if found.on_test_rows else ("training", "entrenamiento")
    caption = say(
        f"Rise in {metric} when the column is shuffled, on {en} rows.",
        f"Aumento de {metric} al barajar la columna, en filas de {es}.",
    )
    if len(top) < columns:
        caption += say(
            f" The top {len(top)} of {columns}.", f" Las {len(top)} mayores de {columns}."
        )
    if whiskers:
        caption += say(" Lines are 95% intervals.", " Las líneas son intervalos del 95%.")
    low, high = (top["low"], top["high"]) if whiskers else ((), ())
    svg = bars(top["column"].tolist(), top["importance"], low, high, WIDE)
    return Chart(
        "importance", say("Permutation importance", "Importancia por permutación"), svg, caption
    )


def _dependence_chart(run: Run, place: int, dependence: Dependence) -> Chart:
    values, name = dependence.values, f"dependence_{place}"
    label, lines = _lines(run, dependence.means)
    is_boolean = run.study.split.dataset.types[dependence.column] == "boolean"
    if is_boolean or values.dtype == object:
        words = run.study.split.boolean_words(dependence.column) if is_boolean else {}
        levels = [words.get(value, str(value)) for value in values]
        which, means = max(lines.items(), key=lambda line: np.ptp(line[1]))
        return Chart(
            name, dependence.column, bars(levels, means), f"{label}: {which}" if which else label
        )
    axis = linear_axis(dependence.column, values.astype(float))
    if values.dtype.kind == "M":
        axis = date_axis(dependence.column, values)
        values = values.astype("datetime64[s]").astype(float)
    # All the charts share one scale, so that a small effect looks small.
    every = (_lines(run, each.means)[1].values() for each in run.explanation.dependence)
    plot = Plot(axis, linear_axis(label, *chain.from_iterable(every)))
    for (which, means), colour in zip(lines.items(), _colours(run, lines), strict=True):
        plot.line(values, means, colour, which)
        plot.dots(values, means, colour, size=4)
    return Chart(name, dependence.column, plot.svg())


def _lines(run: Run, means: np.ndarray) -> tuple[str, dict[str, np.ndarray]]:
    """What is drawn, and its lines by name: for classes, those that move most."""
    say, target = run.say, run.study.split.target
    if not target.n_classes:
        return say(f"Predicted {target.column}", f"Predicción de {target.column}"), {"": means}
    label = say("Probability of", "Probabilidad de")
    if target.kind == "binary":
        return f"{label} {target.classes[target.positive]}", {"": means[:, target.positive]}
    moved = np.argsort(-np.ptp(means, axis=0), kind="stable")[:_MOST_LINES]
    label = say("Probability", "Probabilidad")
    return label, {str(target.classes[i]): means[:, i] for i in np.sort(moved)}


def _colours(run: Run, lines: dict[str, np.ndarray]) -> list[str]:
    """A class keeps its colour from chart to chart, where there are colours enough."""
    names = [str(label) for label in run.study.split.target.classes]
    if "" in lines or len(names) > len(COLOURS):
        return list(COLOURS[: len(lines)])
    return [COLOURS[names.index(name)] for name in lines]


def _regions_chart(run: Run, regions: Regions) -> Chart:
    say, classes = run.say, run.study.split.target.classes
    axes = zip(regions.columns, regions.edges, strict=True)
    first, second = (linear_axis(name, edges, margin=0) for name, edges in axes)
    plot = Plot(first, second, WIDE)
    sizes = np.bincount(np.r_[regions.classes.ravel(), regions.actual], minlength=len(classes))
    shown = np.sort(np.argsort(-sizes, kind="stable")[: len(COLOURS)])
    colours = dict(zip(shown, COLOURS, strict=False))
    across, down = (np.column_stack([edges[:-1], edges[1:]]) for edges in regions.edges)
    for position in np.unique(regions.classes):
        i, j = np.nonzero(regions.classes == position)
        plot.boxes(across[i], down[j], colours.get(position, MUTED), 0.14)
    low, high = np.array([edges[[0, -1]] for edges in regions.edges]).T
    inside = ((low <= regions.points) & (regions.points <= high)).all(axis=1)
    for position in shown[sizes[shown] > 0]:
        x, y = regions.points[inside & (regions.actual == position)].T
        plot.dots(x, y, colours[position], str(classes[position]), 4.5)
    caption = say(
        "The tint is the predicted class, with other columns at typical values. Dots are "
        "training rows.",
        "El fondo es la clase predicha, con las demás columnas en valores típicos. Los puntos "
        "son filas de entrenamiento.",
    )
    return Chart("regions", say("Decision regions", "Regiones de decisión"), plot.svg(), caption)


def _words(run: Run) -> Table:
    say = run.say
    is_numeric = not run.study.split.target.n_classes
    lists = run.explanation.words.groupby(["column", "outcome"], sort=False)["word"].agg(", ".join)
    rows = [
        [column, say.term(outcome) if is_numeric else outcome, words]
        for (column, outcome), words in lists.head(_MOST_WORD_LISTS).items()
    ]
    head = [say.heading(name) for name in ("column", "outcome", "words")]
    folded = say("For each outcome", "Por resultado") if len(rows) > _OPEN_WORD_LISTS else ""
    return Table(head, rows, "ttt", folded, caption=run.first_of(len(rows), len(lists)))


def _coefficients(run: Run) -> Iterator[Block]:
    say, fitted = run.say, run.study.model.chains[0]
    yield Heading(say("The winner’s coefficients", "Los coeficientes del ganador"))
    text = say(
        "Estimates are per original unit of each term. A penalty shrinks them, so they carry no "
        "standard errors.",
        "Las estimaciones son por unidad original de cada término. Una penalización las contrae, "
        "así que no llevan errores estándar.",
    )
    if fitted.inverse is not None or any(hasattr(step, "restore") for step in fitted.steps):
        text += say(
            " They act on the transformed target.", " Actúan sobre la respuesta transformada."
        )
    yield Paragraph(text)
    yield run.table(run.explanation.coefficients, say("Largest first", "De mayor a menor"))
