"""What validation has to tell the user."""

from collections.abc import Iterator, Mapping, Sequence

from foldwise.schemas.notice import Notice
from foldwise.schemas.reasons import bilingual
from foldwise.schemas.recipe import Recipe
from foldwise.sources.cells.numbers import read_number
from foldwise.sources.column import ColumnFormat
from foldwise.sources.contract import Breach
from foldwise.sources.inference.learned import Learned
from foldwise.sources.rejections import policy_for

_SERIOUS_SHARE = 0.05
_MOST_NAMED = 5
_FEW_NUMBERS = 12


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (", …" if names[_MOST_NAMED:] else "")


def on_formats(learned: Mapping[str, Learned]) -> Iterator[Notice]:
    forms = {name: column.form for name, column in learned.items()}
    if names := some(
        [name for name, form in forms.items() if form.decimal == "," and form.has_marks]
    ):
        yield Notice(f"Read with a decimal comma: {names}.", f"Leídas con coma decimal: {names}.")
    if names := some([name for name, form in forms.items() if form.unit == "%"]):
        yield Notice(f"12% is read as 12 in: {names}.", f"12 % se lee como 12 en: {names}.")
    if names := some([name for name, form in forms.items() if _nearly_numbers(form)]):
        yield Notice(
            f"Read as categories, although many values are numbers: {names}. "
            "Set `type: number` if the others are mistakes.",
            f"Leídas como categorías, aunque muchos valores son números: {names}. "
            "Indique `type: number` si los demás son errores.",
        )
    serials = {name: form.type for name, form in forms.items() if form.serials}
    if names := some([name for name, kind in serials.items() if kind == "date"]):
        yield Notice(
            f"Numbers were read as Excel's dates (45292 is 2024-01-01) in: {names}.",
            f"Los números se leyeron como fechas de Excel (45292 es 2024-01-01) en: {names}.",
        )
    if names := some([name for name, kind in serials.items() if kind == "number"]):
        yield Notice(
            f"Read as numbers, but they may be dates that Excel saved as numbers (45292 is "
            f"2024-01-01): {names}. If so, set `type: date`.",
            f"Leídas como números, pero pueden ser fechas que Excel guardó como números (45292 es "
            f"2024-01-01): {names}. Si es así, indique `type: date`.",
            serious=True,
        )
    merged = [f"{n} ({' = '.join(x.merged[0][:3])})" for n, x in learned.items() if x.merged]
    if names := some(merged):
        yield Notice(
            f"Levels that differ only in case were merged: {names}. "
            "Declare `levels` to keep them apart.",
            f"Se unieron niveles que solo difieren en mayúsculas: {names}. "
            "Declare `levels` para separarlos.",
        )


def _nearly_numbers(form: ColumnFormat) -> bool:
    levels = form.levels[:: max(1, len(form.levels) // 100)]
    numbers = sum(read_number(level) is not None for level in levels)
    return not form.ordered and max(_FEW_NUMBERS, len(levels) / 2) < numbers < len(levels)


def on_rows(
    read: int,
    used: int,
    unusable: Sequence[Breach],
    breaches: Sequence[Breach],
    recipe: Recipe,
    duplicates: int,
) -> Iterator[Notice]:
    rejected = [breach for breach in breaches if policy_for(breach, recipe) == "reject"]
    if aside := read - used:
        causes = _causes([*unusable, *rejected])
        yield Notice(
            f"{aside:,} of {read:,} rows were set aside{causes.en}; see rejected.csv.",
            f"Se apartaron {aside} de {read} filas{causes.es}; véase rejected.csv.",
            serious=aside > _SERIOUS_SHARE * read,
        )
    if emptied := [breach for breach in breaches if policy_for(breach, recipe) == "blank"]:
        cells = sum(int(breach.rows.sum()) * len(breach.columns) for breach in emptied)
        causes = _causes(emptied)
        yield Notice(
            f"{cells:,} cells broke the contract and were blanked{causes.en}.",
            f"Se vaciaron {cells} celdas que incumplían el contrato{causes.es}.",
        )
    if duplicates:
        yield Notice(
            f"{duplicates:,} rows are duplicates of an earlier row; they were kept.",
            f"{duplicates} filas repiten una fila anterior; se conservaron.",
        )


def _causes(breaches: Sequence[Breach]) -> Notice:
    ranked = sorted(breaches, key=lambda breach: -breach.rows.sum())
    causes = [(f"{b.rows.sum()} × {'/'.join(b.columns)}", bilingual(b.rule)) for b in ranked]
    en = some([f"{where} [{rule.en}]" for where, rule in causes])
    es = some([f"{where} [{rule.es}]" for where, rule in causes])
    return Notice(en and f" ({en})", es and f" ({es})")
