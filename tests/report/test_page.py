"""The report, read in a real browser."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support.library import study_of
from support.outcomes import KINDS, outcomes, target_of

from foldwise.evaluation.evaluate import evaluate
from foldwise.evaluation.explain import explain
from foldwise.report import figures, render_report
from foldwise.report.wording import number

MARKUP = "<img src=x onerror=alert(1)>&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    """Opens a run's report, and checks afterwards that it loaded and ran nothing."""
    page, events = browser.new_page(viewport={"width": 1100, "height": 760}), []
    for event in ("request", "dialog", "pageerror", "console"):
        page.on(event, lambda what: events.append(what))

    def show(frame, target, **keys):
        study = study_of(frame, target, **{"models": "ridge", **keys})
        run = study, evaluate(study), explain(study)
        page.set_content(render_report(*run))
        return page, run

    yield show
    page.close()
    assert not events


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_first_screen_answers_and_the_page_fits(show, kind, language):
    page, run = show(outcomes(kind), target_of(kind), language=language, slices="group")
    study, evaluation, explanation = run
    name = study.split.metric.name
    cards = page.locator(".cards .value").all_text_contents()
    assert cards[:2] == [number(evaluation.test[name]), number(evaluation.baseline[name])]
    assert (
        page.locator("header svg text").first.text_content() == explanation.importance["column"][0]
    )
    header = page.locator("header").bounding_box()
    assert header["y"] + header["height"] < 760
    titles = {"en": "Why this model", "es": "Por qué este modelo"}
    assert page.locator("#search h2").text_content() == f"3{titles[language]}"
    assert page.locator("figure svg").count() == len(figures(*run)) >= 8
    assert not {"nan", "None", "inf"} & set(page.locator("body").inner_text().split())
    page.set_viewport_size({"width": 420, "height": 760})
    assert page.evaluate("document.documentElement.scrollWidth") == 420
    page.set_viewport_size({"width": 1100, "height": 760})


def test_awkward_names_are_reported_as_they_are(show):
    frame = outcomes("regression").rename(columns={"y": "price [EUR]", "x": "size: m2"})
    frame["group"] = frame["group"].replace({"b": "a, b"})
    page, (_, _, explanation) = show(frame, "price [EUR]", models="ridge,boosting")
    assert page.locator("h1").text_content() == "Predicting price [EUR]"
    assert explanation.importance["column"][0] == "size: m2"
    assert {"size: m2", "group=a, b"} <= set(explanation.effects["term"])
    assert {"size: m2", "group=a, b"} <= set(page.locator("#effects td").all_text_contents())


def test_markup_in_names_and_values_stays_text(show):
    names = {name: f"{MARKUP}{name}" for name in ("y", "x", "group")}
    frame = outcomes("multiclass").replace({"q": f"{MARKUP}\x02", "b": "</svg><script>alert(1)"})
    page, run = show(frame.rename(columns=names), names["y"], slices=names["group"])
    assert page.locator("img, script").count() == 0
    assert page.locator("h1").text_content() == f"Predicting {MARKUP}y"
    charts = {name: ElementTree.fromstring(svg) for name, svg in figures(*run).items()}
    assert f"{MARKUP}x" in charts["importance.svg"].itertext()


def test_a_likely_leak_leads_the_worries(show):
    frame = outcomes("regression").assign(invoice=lambda rows: 3 * rows["y"])
    page, _ = show(frame, "y")
    assert "invoice" in page.locator("#worries li.serious").first.text_content()


def test_every_notice_is_shown_in_the_reports_language(show):
    frame = outcomes("binary")
    frame.loc[:60, "x"], frame.loc[99, "z"] = np.nan, 1e6
    page, (study, evaluation, explanation) = show(frame, "y", language="es")
    stages = vars(study.preparation).values()
    parts = [study.split.dataset, study.split, study.selection, evaluation, explanation.plain]
    parts += [stage.diagnosis for stage in stages]
    notices = {notice.es for part in parts for notice in part.notices}
    assert any("Rubin" in notice for notice in notices)
    assert notices <= set(page.locator("main li").all_text_contents())


def test_a_spanish_page_translates_the_words_that_are_not_the_users(show):
    frame = outcomes("ordinal").assign(socio=lambda rows: rows["noise"] > 0)
    frame.loc[:60, "group"], frame.loc[99, "y"] = None, None
    page, (study, _, _) = show(frame, target_of("ordinal"), language="es", slices="group")
    cells = set(page.locator("td").all_text_contents())
    assert {"(vacío)", "(ninguna)", "corte low|middle"} <= cells
    assert not {"(blank)", *study.split.dataset.rejected["rule"]} & cells
    assert not any(cell.startswith("true ") for cell in cells)


def test_an_ensemble_is_named_with_its_members_and_gain(show):
    frame = outcomes("regression", n=600).assign(
        y=lambda rows: rows["y"] + 3 * rows["z"] / 100 + rows["noise"] ** 2
    )
    page, (study, _, _) = show(frame, "y", models="ridge,knn,ensemble")
    means = {entry.model: entry.mean for entry in study.selection.leaders}
    gain = min(means["ridge"], means["knn"]) - means["ensemble"]
    assert f"a gain of {number(gain, 2)}" in page.locator("#search").inner_text()
    assert set(page.locator(".cards dd").last.text_content().split(" + ")) == {"ridge", "knn"}


def test_a_forecast_stands_beside_the_last_value(show):
    y = np.random.default_rng(0).normal(size=300).cumsum()
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=300), "y": y})
    keys = {"split": {"time": "day"}, "columns": {"y": {"lags": [1, 2]}}}
    page, (_, evaluation, _) = show(frame, "y", **keys)
    rival = page.locator(".cards div").nth(1).inner_text().splitlines()
    assert rival[:2] == ["Repeating the last value", number(evaluation.last_value["rmse"])]


def test_a_text_column_shows_its_telling_words(show):
    rng = np.random.default_rng(0)
    y = rng.choice(["good", "bad"], 200)
    filler = [" ".join(f"word{i}" for i in rng.integers(0, 300, 12)) for _ in y]
    review = np.char.add(np.where(y == "good", "tasty ", "stale "), filler)
    page, _ = show(pd.DataFrame({"review": review, "y": y}), "y", models="logistic")
    rows = page.locator("#drivers tr").all_inner_texts()
    assert any(row.startswith("review\tgood\ttasty") for row in rows)


@pytest.mark.parametrize(
    "split", [{"test": 0}, {"test": 0, "folds": "loo"}, {"test": 0, "validation": 0.3}]
)
def test_a_run_without_test_rows_says_so(show, split):
    page, (study, _, _) = show(outcomes("regression", n=60), "y", split=split, explain="full")
    assert page.locator(".cards .value").first.text_content() == number(study.selection.best.mean)
    assert "There are no test rows" in page.locator("#evaluation").inner_text()
    assert "for the plain model" in page.locator("#effects").inner_text()
