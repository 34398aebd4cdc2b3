"""The section on how well the model does."""

from collections.abc import Iterator

import numpy as np

from foldwise.report.blocks import Block, Gallery, Heading, Paragraph, Run, Section, Table
from foldwise.report.classes import class_blocks
from foldwise.report.residuals import residual_charts
from foldwise.report.wording import DASH, number, percent, span, whole

_SLICE_METRICS = (
    "mae",
    "r2",
    "coverage",
    "rank_error",
    "accuracy",
    "roc_auc",
    "recall",
    "precision",
)


def performance_section(run: Run) -> Section:
    return Section("evaluation", run.say("Evaluation", "Evaluación"), list(_blocks(run)))


def _blocks(run: Run) -> Iterator[Block]:
    say, found = run.say, run.evaluation
    yield Paragraph(_method(run))
    yield _metrics(run)
    yield run.notes(found.notices)
    if run.study.split.target.n_classes:
        yield from class_blocks(run)
    else:
        yield Heading(say("Errors and bounds", "Errores y límites"))
        yield Paragraph(_bounds(run))
        yield Gallery(residual_charts(run))
    if "slices" in found.tables:
        yield from _slices(run)


def _method(run: Run) -> str:
    say, split = run.say, run.study.split
    if not run.evaluation.test:
        return say(
            "There are no test rows. What follows uses out-of-fold predictions, which also chose "
            "the model and so flatter it a little.",
            "No hay filas de prueba. Lo que sigue usa predicciones fuera de pliegue, que también "
            "eligieron el modelo y por eso lo favorecen un poco.",
        )
    en, es = "rows", "filas"
    if group := split.recipe.split.group:
        en, es = f"whole groups of {group}", f"grupos enteros de {group}"
    elif split.recipe.split.time:
        en, es = "runs of consecutive times", "tramos de instantes consecutivos"
    rows = whole(len(split.test))
    text = say(
        f"On {rows} test rows. Intervals are 95% bootstrap intervals, resampling {en}.",
        f"En {rows} filas de prueba. Los intervalos son bootstrap del 95%, remuestreando {es}.",
    )
    if split.target.n_classes > 2:
        text += say(
            " Rates and AUC are plain means over the classes.",
            " Las tasas y el AUC son medias simples de las clases.",
        )
    return text


def _metrics(run: Run) -> Table:
    say, found = run.say, run.evaluation
    rivals = {say("Constant", "Constante"): found.baseline}
    if found.last_value:
        rivals[say("Last value", "Último valor")] = found.last_value

    def shown(value: float | None) -> str:
        return DASH if value is None else say.undefined if np.isnan(value) else number(value)

    rows = [
        [
            say.metric(name),
            shown(value),
            span(*found.intervals[name]),
            *(shown(scores.get(name)) for scores in rivals.values()),
            say.cell(found.undefined.get(name)),
        ]
        for name, value in found.test.items()
    ]
    head = [*(say.heading(name) for name in ("metric", "model", "95% interval")), *rivals, ""]
    return Table(head, rows, "tnn" + "n" * len(rivals) + "q", marked=[0])


def _bounds(run: Run) -> str:
    say, found, bounds = run.say, run.evaluation, run.study.decision.bounds
    assert bounds is not None
    lower, upper = bounds.around(found.sample.prediction)
    wanted, width = percent(bounds.coverage), number(float(np.median(upper - lower)))
    text = say(
        f"Each prediction comes with conformal bounds meant to hold {wanted} of new rows. "
        f"Their median width is {width}.",
        f"Cada predicción lleva límites conformales pensados para contener el {wanted} de las "
        f"filas nuevas. Su anchura mediana es {width}.",
    )
    if found.test:
        held = percent(found.test["coverage"])
        text += say(
            f" They hold {held} of the test rows.", f" Contienen el {held} de las de prueba."
        )
    return text


def _slices(run: Run) -> Iterator[Block]:
    say, table = run.say, run.evaluation.tables["slices"]
    wanted = dict.fromkeys([run.study.split.metric.name, *_SLICE_METRICS])
    names = [name for name in wanted if name in table][:5]
    for column, part in table.groupby("column", sort=False):
        rows = [
            [
                say.cell(row["value"]),
                whole(row["rows"]),
                *(say.undefined if np.isnan(row[name]) else number(row[name]) for name in names),
                say.cell(row["note"]) if np.isnan([row[name] for name in names]).any() else "",
            ]
            for row in part.to_dict("records")
        ]
        yield Heading(say(f"By {column}", f"Por {column}"))
        head = [str(column), say.heading("rows"), *map(say.metric, names), ""]
        yield Table(head, rows, "tn" + "n" * len(names) + "q")
