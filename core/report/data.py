"""The sections on the data and on its preparation."""

from collections.abc import Iterator

import pandas as pd

from foldwise.report.blocks import Block, Heading, Paragraph, Run, Section, Table
from foldwise.report.wording import percent, whole
from foldwise.steps import learned
from foldwise.steps.preparation import Diagnosis

_OPEN_COLUMNS = 15
_MOST_COLUMNS = 200
_MOST_NAMED = 12
_STAGES = (
    ("Missing values", "Valores ausentes"),
    ("Outliers", "Valores atípicos"),
    ("Encoding", "Codificación"),
    ("Scaling", "Escalado"),
)


def data_section(run: Run) -> Section:
    say, split = run.say, run.study.split
    dataset = split.dataset
    read, aside = whole(dataset.rows_read), whole(dataset.rows_set_aside)
    train, test = whole(len(split.train)), whole(len(split.test))
    counts = say(
        f"Rows read: {read}. Set aside: {aside}. For training: {train}. For testing: {test}.",
        f"Filas leídas: {read}. Apartadas: {aside}. De entrenamiento: {train}. De prueba: {test}.",
    )
    blocks: list[Block] = [
        Paragraph(counts),
        run.notes([*dataset.notices, *split.notices]),
        _columns(run),
        _joins(run),
        _left_out(run),
        run.table(
            dataset.rejected_in_both_languages,
            say("Rejected rows and cells", "Filas y celdas rechazadas"),
        ),
    ]
    return Section("data", say("Data", "Datos"), blocks)


def _columns(run: Run) -> Table:
    say, dataset = run.say, run.study.split.dataset
    profile = dataset.profile[~dataset.profile["column"].isin(list(dataset.left_out))]
    shown = profile.head(_MOST_COLUMNS)
    rows = [
        [
            row.column,
            say.term(row.type),
            percent(row.missing_share),
            _summary(run, row.type, row.summary),
        ]
        for row in shown.itertuples()
    ]
    head = [say.heading(name) for name in ("column", "type", "blank", "values")]
    title = say(f"The {len(profile)} columns", f"Las {len(profile)} columnas")
    target = [i for i, row in enumerate(rows) if row[0] == run.study.split.target.column]
    folded = title if len(rows) > _OPEN_COLUMNS else ""
    return Table(head, rows, "ttnq", folded, target, run.first_of(len(shown), len(profile)))


def _summary(run: Run, column_type: str, summary: str) -> str:
    return summary.replace("true", run.say("true", "sí")) if column_type == "boolean" else summary


def _joins(run: Run) -> Table:
    rows = [
        (join.source, ", ".join(join.keys), join.matched, join.unmatched)
        for join in run.study.split.dataset.joins
    ]
    return run.table(pd.DataFrame(rows, columns=["source", "keys", "matched", "unmatched"]))


def _left_out(run: Run) -> Table:
    say, by_reason = run.say, dict[str, list[str]]()
    for name, reason in run.study.split.dataset.left_out.items():
        by_reason.setdefault(say.notice(reason), []).append(name)
    rows = [
        [", ".join(names[:_MOST_NAMED]) + f", … ({len(names)})" * (len(names) > _MOST_NAMED), why]
        for why, names in by_reason.items()
    ]
    return Table([say("Not used", "Sin usar"), say("Why", "Motivo")], rows, "tq")


def diagnoses(run: Run) -> list[Diagnosis]:
    stages = run.study.preparation
    plans = (stages.missing, stages.outliers, stages.encoding, stages.scaling)
    return [plan.diagnosis for plan in plans]


def preparation_section(run: Run) -> Section:
    return Section("preparation", run.say("Preparation", "Preparación"), list(_preparation(run)))


def _preparation(run: Run) -> Iterator[Block]:
    say = run.say
    yield Paragraph(
        say(
            "These diagnoses use the training rows only. Each step was refitted in every fold.",
            "Estos diagnósticos usan solo las filas de entrenamiento. Cada paso se ajustó de "
            "nuevo en cada pliegue.",
        )
    )
    for title, diagnosis in zip(_STAGES, diagnoses(run), strict=True):
        if diagnosis.notices or any(map(len, diagnosis.tables.values())):
            yield Heading(say(*title))
            yield run.notes(diagnosis.notices)
            yield from _folded(run, diagnosis.tables)
    if tables := _folded(run, learned(run.study.model.chains[0].steps)):
        yield Heading(say("What the steps learned", "Lo que aprendieron los pasos"))
        if len(run.study.model.chains) > 1:
            which = say("In the model’s heaviest part.", "En la parte de más peso del modelo.")
            yield Paragraph(which, quiet=True)
        yield from tables


def _folded(run: Run, tables: dict[str, pd.DataFrame]) -> list[Table]:
    return [run.table(table, run.say.title(name)) for name, table in tables.items() if len(table)]
