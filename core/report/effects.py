"""The section on the plain model's effects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.evaluation.effects.fit import Fit
from foldwise.evaluation.metrics import metric_named
from foldwise.report.axis import Axis, linear_axis
from foldwise.report.blocks import Block, Chart, Gallery, Paragraph, Run, Section, Table
from foldwise.report.svg import ACCENT, MUTED, Plot, whisker
from foldwise.report.wording import number, p_value, percent, ratio, span

_OPEN_TERMS = 30
_CLEAREST = 15
_MOST_TERMS = 400
_MOST_REFERENCES = 20


def effects_section(run: Run) -> Section:
    return Section("effects", run.say("Effects", "Efectos"), list(_blocks(run)))


def _blocks(run: Run) -> Iterator[Block]:
    say, plain = run.say, run.explanation.plain
    if plain.fit is None:
        yield run.notes(plain.notices)
        return
    yield Paragraph(_model(run, plain.fit))
    yield from _sacrifice(run)
    yield run.notes(plain.notices)
    effects = plain.effects
    if len(effects) <= _OPEN_TERMS and effects["estimate"].notna().any():
        yield _table(run, effects)
    else:
        slopes = effects[effects["term"].isin(list(plain.spread))].dropna(subset="p_value")
        distance = (slopes["estimate"] / slopes["std_error"]).abs()
        clearest = slopes.loc[distance.nlargest(_CLEAREST).index]
        if len(clearest):
            text = say("The terms with the clearest effects:", "Los términos de efecto más claro:")
            yield Paragraph(text)
            yield _table(run, clearest)
        yield _table(run, effects, say("Every term", "Todos los términos"))
    yield Paragraph(_footnote(run, plain.fit), quiet=True)
    if len(plain.fit.deviances) > 2:
        yield Gallery([_convergence(run, plain.fit)])


def _model(run: Run, fit: Fit) -> str:
    say, target = run.say, run.study.split.target
    name = target.column
    if target.kind == "regression":
        en = f"Linear regression: the change in {name}"
        es = f"Regresión lineal: el cambio en {name}"
    elif target.kind == "count":
        en = f"Poisson regression: the change in the log rate of {name}"
        es = f"Regresión de Poisson: el cambio en el logaritmo de la tasa de {name}"
    elif target.kind == "ordinal":
        en = "Proportional odds: the change in the log odds of a higher class"
        es = "Odds proporcionales: el cambio en el log-odds de una clase superior"
    elif target.kind == "binary":
        positive = target.classes[target.positive]
        en = f"Logistic regression: the change in the log odds of “{positive}”"
        es = f"Regresión logística: el cambio en el log-odds de «{positive}»"
    else:
        first = target.classes[fit.classes[0]]
        en = f"Multinomial logit: the change in the log odds of each class against “{first}”"
        es = f"Logit multinomial: el cambio en el log-odds de cada clase frente a «{first}»"
    return say(
        f"{en} for one more unit of a term, the others held equal. This plain, unpenalised model "
        "is fitted whichever model wins. It shows association, not cause.",
        f"{es} por cada unidad más de un término, con los demás fijos. Este modelo simple, sin "
        "penalización, se ajusta gane quien gane. Muestra asociación, no causa.",
    )


def _sacrifice(run: Run) -> Iterator[Paragraph]:
    say, found, study = run.say, run.evaluation, run.study
    if run.explanation.plain_predictions is None:
        return
    positions, prediction = run.explanation.plain_predictions
    if not found.test:
        positions = np.searchsorted(np.unique(study.selection.scored), positions)
    rows, metric = found.sample.take(positions), metric_named(None, study.split.target)
    plain, winner = metric.score(rows.y, prediction, rows.weight), metric.of(rows)
    en, es = ("on the test rows", "en prueba") if found.test else ("held out", "en validación")
    name = say.metric(metric.name)
    scores = say(
        f"{name} {en}: {number(plain)} for the plain model, {number(winner)} for the winner.",
        f"{name} {es}: {number(plain)} con el modelo simple y {number(winner)} con el ganador.",
    )
    verdict = say("It gives up nothing.", "No pierde nada.")
    if plain > 2 * winner > 0:
        times = number(plain / winner, 2)
        verdict = say(f"That is {times} times the error.", f"Es {times} veces el error.")
    elif plain > 1.001 * winner > 0:
        more = percent(plain / winner - 1)
        verdict = say(
            f"Simplicity costs {more} more error.", f"La sencillez cuesta un {more} más de error."
        )
    yield Paragraph(f"{scores} {verdict}")


def _table(run: Run, effects: pd.DataFrame, folded: str = "") -> Table:
    say, kind = run.say, run.study.split.target.kind
    shown = effects.head(_MOST_TERMS)
    spread = shown["term"].map(run.explanation.plain.spread).to_numpy(float)
    scaled = shown[["estimate", "low", "high"]].to_numpy(float) * spread[:, None]
    axis = linear_axis("", scaled, [0])
    columns = {
        "class": [say.cell(label) for label in shown["class"]] if "class" in shown else None,
        "term": [_term(run, term) for term in shown["term"]],
        "estimate": shown["estimate"].map(number),
        "standard error": shown["std_error"].map(number),
        "95% interval": map(span, shown["low"], shown["high"]),
        "p value": shown["p_value"].map(p_value),
        "rate ratio" if kind == "count" else "odds ratio": (
            None if kind == "regression" else shown["ratio"].map(ratio)
        ),
        "": [
            say.cell(note) or ("" if np.isnan(ends[0]) else _mark(axis, *ends))
            for note, ends in zip(shown["note"], scaled, strict=True)
        ],
    }
    kept = {name: list(cells) for name, cells in columns.items() if cells is not None}
    align = "".join("t" if name in ("class", "term") else "n" if name else "q" for name in kept)
    rows = list(zip(*kept.values(), strict=True))
    caption = run.first_of(len(shown), len(effects))
    return Table([say.heading(name) for name in kept], rows, align, folded, caption=caption)


def _term(run: Run, term: str) -> str:
    """The model's own constants are translated, and the user's columns are not."""
    plain = run.explanation.plain
    if term in plain.spread or term in plain.plan.left_out:
        return term
    return run.say(term, "constante" if term == "intercept" else term.replace("cut", "corte", 1))


def _mark(axis: Axis, value: float, low: float, high: float) -> str:
    return whisker(axis, value, low, high, 0, MUTED if low <= 0 <= high else ACCENT)


def _footnote(run: Run, fit: Fit) -> str:
    say, plan = run.say, run.explanation.plain.plan
    parts = [
        say(
            "The marks show each effect times its term’s standard deviation, so that they compare.",
            "Las marcas muestran cada efecto por la desviación típica de su término, para "
            "compararlos.",
        )
    ]
    if levels := [f"{each.column}={each.reference}" for each in plan.blocks if each.reference]:
        named = "; ".join(levels[:_MOST_REFERENCES] + ["…"] * (len(levels) > _MOST_REFERENCES))
        parts.append(say(f"Reference levels: {named}.", f"Niveles de referencia: {named}."))
    parts += [
        say(
            f"{block.column} is in years since {block.origin.date()}.",
            f"{block.column} está en años desde {block.origin.date()}.",
        )
        for block in plan.blocks
        if block.origin is not None
    ]
    if not plan.imputations:
        deviance = number(fit.deviances[-1], 7)
        parts.append(say(f"Deviance {deviance}.", f"Devianza {deviance}."))
    return " ".join(parts)


def _convergence(run: Run, fit: Fit) -> Chart:
    say, steps = run.say, np.arange(len(fit.deviances))
    across = linear_axis(say("Newton step", "Paso de Newton"), steps, least_step=1)
    plot = Plot(across, linear_axis(say("Deviance", "Devianza"), fit.deviances))
    plot.line(steps, fit.deviances)
    plot.dots(steps, fit.deviances)
    title = say("Convergence of the plain model", "Convergencia del modelo simple")
    return Chart("convergence", title, plot.svg())
