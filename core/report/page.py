"""The report as one offline page, and its charts as files."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Study
from foldwise.report.blocks import Gallery, Run, Section
from foldwise.report.data import data_section, preparation_section
from foldwise.report.drivers import drivers_section
from foldwise.report.effects import effects_section
from foldwise.report.performance import performance_section
from foldwise.report.search import search_section
from foldwise.report.summary import summarise
from foldwise.report.wording import Voice


def render_report(study: Study, evaluation: Evaluation, explanation: Explanation) -> str:
    """The page loads nothing and runs no script."""
    recipe = study.split.recipe
    run = Run(study, evaluation, explanation, Voice(recipe.language))
    sections = [data_section(run), preparation_section(run), *_charted_sections(run)]
    digest = study.split.dataset.digest[:12]
    return _template().render(
        language=recipe.language,
        style=Markup(_resource("page.css")),
        summary=summarise(run),
        sections=[section for section in sections if section.blocks],
        footer=run.say(
            f"Recipe {recipe.name} · data {digest} · seed {recipe.split.seed}",
            f"Receta {recipe.name} · datos {digest} · semilla {recipe.split.seed}",
        ),
    )


def figures(study: Study, evaluation: Evaluation, explanation: Explanation) -> dict[str, str]:
    """The page's charts, by file name."""
    run = Run(study, evaluation, explanation, Voice(study.split.recipe.language))
    blocks = (block for section in _charted_sections(run) for block in section.blocks)
    charts = (chart for block in blocks if isinstance(block, Gallery) for chart in block.charts)
    # MLflow's preview shrinks a picture that has no width of its own to nothing.
    sized = '<svg width="640"'
    return {f"{chart.name}.svg": str(chart.svg).replace("<svg", sized, 1) for chart in charts}


def _charted_sections(run: Run) -> list[Section]:
    builders = (search_section, performance_section, drivers_section, effects_section)
    return [build(run) for build in builders]


def _resource(name: str) -> str:
    return files("foldwise.report").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    return environment.from_string(_resource("page.html"))
