"""Charts of a numeric model's errors."""

import numpy as np
from scipy.special import ndtri

from foldwise.report.axis import linear_axis
from foldwise.report.blocks import Chart, Run
from foldwise.report.svg import CONTRAST, Plot
from foldwise.rows import spaced

_MOST_POINTS = 700
_LAST_ROWS = 200


def residual_charts(run: Run) -> list[Chart]:
    sample = run.evaluation.sample
    shown = sample.take(spaced(len(sample.y), _MOST_POINTS))
    charts = [_against_actual(run, shown.y, shown.prediction)]
    charts += [_residuals(run, shown.y, shown.prediction), _quantiles(run)]
    if run.study.split.recipe.split.time and run.evaluation.test:
        charts.append(_over_time(run))
    return charts


def _against_actual(run: Run, y: np.ndarray, prediction: np.ndarray) -> Chart:
    say, bounds = run.say, run.study.decision.bounds
    assert bounds is not None
    line = np.linspace(prediction.min(), prediction.max(), 60)
    lower, upper = bounds.around(line)
    actual = linear_axis(say.heading("actual"), y, lower, upper)
    plot = Plot(linear_axis(say.heading("predicted"), prediction), actual)
    plot.band(line, lower, upper)
    plot.guide(line[[0, -1]], line[[0, -1]])
    plot.dots(prediction, y, size=4)
    title = say("Actual against predicted", "Real frente a predicho")
    caption = say("The band shows the bounds.", "La banda muestra los límites.")
    return Chart("predictions", title, plot.svg(), caption)


def _residuals(run: Run, y: np.ndarray, prediction: np.ndarray) -> Chart:
    say, residuals = run.say, y - prediction
    errors = linear_axis(say("Actual − predicted", "Real − predicho"), residuals, [0])
    plot = Plot(linear_axis(say.heading("predicted"), prediction), errors)
    plot.guide([prediction.min(), prediction.max()], [0, 0])
    plot.dots(prediction, residuals, size=4)
    sample = run.evaluation.sample
    bins = np.array_split(np.argsort(sample.prediction), np.clip(len(sample.y) // 15, 1, 10))
    means = [(sample.prediction[rows].mean(), sample.y[rows].mean()) for rows in bins]
    predicted, actual = np.transpose(means)
    plot.line(predicted, actual - predicted, CONTRAST)
    caption = say(
        "The line is their local mean; a bend in it is a pattern that the model missed.",
        "La línea es su media local; una curvatura es un patrón que el modelo no captó.",
    )
    return Chart("residuals", say("Residuals", "Residuos"), plot.svg(), caption)


def _quantiles(run: Run) -> Chart:
    say, sample = run.say, run.evaluation.sample
    residuals = np.sort(sample.y - sample.prediction)
    ranks = spaced(len(residuals), _MOST_POINTS // 3)
    normal = ndtri((ranks + 0.5) / len(residuals))
    expected = residuals.mean() + residuals.std() * normal[[0, -1]]
    errors = linear_axis(say("Residual", "Residuo"), residuals[ranks], expected)
    plot = Plot(linear_axis(say("Normal quantile", "Cuantil normal"), normal), errors)
    plot.guide(normal[[0, -1]], expected)
    plot.dots(normal, residuals[ranks], size=4)
    caption = say(
        "Ends that leave the line are heavy tails. The bounds do not assume normality.",
        "Los extremos fuera de la línea son colas pesadas. Los límites no suponen normalidad.",
    )
    return Chart("quantiles", say("Normal Q–Q plot", "Gráfico Q–Q normal"), plot.svg(), caption)


def _over_time(run: Run) -> Chart:
    say, sample = run.say, run.evaluation.sample
    split = run.study.split
    times = split.test_frame[split.recipe.split.time].reset_index(drop=True)
    latest = times.sort_values(kind="stable").index[-_LAST_ROWS:]
    y, prediction = sample.y[latest], sample.prediction[latest]
    order = np.arange(len(sample.y))[-_LAST_ROWS:] + 1
    time = linear_axis(say("Test row, in time order", "Fila de prueba, en orden temporal"), order)
    plot = Plot(time, linear_axis(split.target.column, y, prediction))
    plot.line(order, y, name=say.heading("actual"))
    plot.line(order, prediction, CONTRAST, say.heading("predicted"))
    return Chart("over_time", say("The latest rows", "Las últimas filas"), plot.svg())
