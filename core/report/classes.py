"""How a classifier does: its rule, its confusions and its curves."""

from collections.abc import Iterator

import numpy as np

from foldwise.evaluation.classes import curve_table
from foldwise.report.axis import linear_axis, share_axis
from foldwise.report.blocks import Block, Chart, Gallery, Heading, Paragraph, Run, Shaded, Table
from foldwise.report.svg import COLOURS, Plot
from foldwise.report.wording import number, percent, whole

_MOST_IN_A_MATRIX = 12
_MOST_CURVES = 6
_MOST_CONFUSIONS = 15
_MOST_CLASSES = 200
_RATES = ("recall", "specificity", "precision", "f1")


def class_blocks(run: Run) -> Iterator[Block]:
    say = run.say
    is_small = run.study.split.target.n_classes <= _MOST_IN_A_MATRIX
    yield Heading(say("Class by class", "Clase por clase"))
    yield Paragraph(_rule(run))
    yield _matrix(run) if is_small else _confusions(run)
    yield _rates(run, "" if is_small else say("Every class", "Todas las clases"))
    yield Gallery([*_curves(run), _calibration(run)])


def _rule(run: Run) -> str:
    say, decision, target = run.say, run.study.decision, run.study.split.target
    metric = say.metric_within(decision.tuned_for) if decision.tuned_for else ""
    if target.kind != "binary":
        if not metric:
            return say("The most probable class is predicted.", "Se predice la clase más probable.")
        return say(
            f"The class predicted is the one expected to do best by this measure: {metric}.",
            f"Se predice la clase de la que se espera el mejor resultado según: {metric}.",
        )
    positive = target.classes[target.positive]
    threshold = number(decision.threshold) if decision.threshold else "0.5"
    text = say(
        f"The positive class, “{positive}”, is predicted from a probability of {threshold} up.",
        f"La clase positiva, «{positive}», se predice desde una probabilidad de {threshold}.",
    )
    tuned = say(
        f" That threshold was tuned on out-of-fold predictions ({metric}).",
        f" Ese umbral se ajustó con predicciones fuera de pliegue ({metric}).",
    )
    return text + tuned if metric else text


def _matrix(run: Run) -> Table:
    say, classes = run.say, run.study.split.target.classes
    cells = {
        (row.actual, row.predicted): Shaded(whole(row.rows), np.nan_to_num(row.share))
        for row in run.evaluation.tables["confusion"].itertuples()
    }
    rows: list[list[str | Shaded]] = [
        [str(actual), *(cells.get((actual, predicted), Shaded("·", 0)) for predicted in classes)]
        for actual in classes
    ]
    corner = say("Actual ↓  Predicted →", "Real ↓  Predicha →")
    return Table([corner, *map(str, classes)], rows, "t" + "n" * len(classes))


def _confusions(run: Run) -> Table:
    say, table = run.say, run.evaluation.tables["confusion"]
    wrong = table[table["actual"] != table["predicted"]].nlargest(_MOST_CONFUSIONS, "rows")
    rows = [
        [str(row.actual), str(row.predicted), whole(row.rows), percent(row.share)]
        for row in wrong.itertuples()
    ]
    head = [say.heading(name) for name in ("actual", "predicted", "rows", "share")]
    caption = say(
        "The commonest mistakes. All are in confusion.csv.",
        "Los errores más frecuentes. Todos están en confusion.csv.",
    )
    return Table(head, rows, "ttnn", caption=caption)


def _rates(run: Run, folded: str) -> Table:
    say, table = run.say, run.evaluation.tables["classes"]
    rows = []
    for row in table.head(_MOST_CLASSES).to_dict("records"):
        rates = [say.undefined if np.isnan(row[name]) else f"{row[name]:.3f}" for name in _RATES]
        why = ""
        if np.isnan(row["recall"]):
            why = say("absent from these rows", "ausente de estas filas")
        elif np.isnan(row["precision"]):
            why = say("never predicted", "nunca se predice")
        elif np.isnan(row["specificity"]):
            why = say("the only class in these rows", "la única clase de estas filas")
        rows.append([str(row["class"]), whole(row["rows"]), *rates, why])
    head = [say.heading("class"), say.heading("rows"), *map(say.metric, _RATES), ""]
    return Table(head, rows, "tnnnnnq", folded, caption=run.first_of(len(rows), len(table)))


def _curves(run: Run) -> list[Chart]:
    say, target, sample = run.say, run.study.split.target, run.evaluation.sample
    commonest = np.sort(np.argsort(-sample.actual[0], kind="stable")[:_MOST_CURVES])
    positions = [target.positive] if target.kind == "binary" else list(commonest)
    recall = share_axis(say.metric("recall"))
    roc = Plot(share_axis(f"1 − {say.metric('specificity').lower()}"), recall)
    gains = Plot(recall, share_axis(say.metric("precision")))
    roc.guide([0, 1], [0, 1])
    for position, colour in zip(positions, COLOURS, strict=False):
        curve, name = curve_table(sample, position), str(target.classes[position])
        name = "" if target.kind == "binary" else name
        if len(curve):
            roc.line([0, *curve["false_positive_rate"]], [0, *curve["recall"]], colour, name)
            gains.line(curve["recall"], curve["precision"], colour, name)
    caption = say("Each class against the rest.", "Cada clase frente al resto.")
    if target.kind == "binary":
        gains.guide([0, 1], [sample.actual[0, target.positive] / (sample.total[0] or 1)] * 2)
        caption = say("The dashed line is chance.", "La línea discontinua es el azar.")
    elif target.n_classes > _MOST_CURVES:
        caption += say(" The commonest are shown.", " Se muestran las más frecuentes.")
    title = say("Precision and recall", "Precisión y sensibilidad")
    return [
        Chart("roc", say("ROC curve", "Curva ROC"), roc.svg(), caption),
        Chart("precision_recall", title, gains.svg(), caption),
    ]


def _calibration(run: Run) -> Chart:
    say, table = run.say, run.evaluation.tables["calibration"]
    ends = [0, table[["stated", "observed"]].max(axis=None)]
    stated = say("Probability of the likeliest class", "Probabilidad de la clase más probable")
    if run.study.split.target.kind == "binary":
        stated = say("Stated probability", "Probabilidad predicha")
    observed = say("Observed share", "Proporción observada")
    plot = Plot(linear_axis(stated, ends), linear_axis(observed, ends))
    plot.guide(ends, ends)
    plot.line(table["stated"], table["observed"])
    plot.dots(table["stated"], table["observed"], size=7)
    caption = say(
        "On the dashed line, probabilities mean what they say.",
        "En la línea discontinua, las probabilidades significan lo que dicen.",
    )
    return Chart("calibration", say("Calibration", "Calibración"), plot.svg(), caption)
