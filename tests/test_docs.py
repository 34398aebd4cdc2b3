"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from foldwise.schemas.loading import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_tutorial_and_the_python_examples_run_as_written(project, command):
    shutil.copytree(ROOT / "examples", project / "examples")
    steps = blocks(ROOT / "docs/tutorial.md", "sh|python")
    pages = ("commands.md", "search.md")
    examples = [block for page in pages for block in blocks(ROOT / "docs" / page, "python")]
    for language, code in [*steps, *examples]:
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            outcome = command(*shlex.split(line)[1:])
            assert outcome.status == 0, (line, outcome.err)
    assert "prediction,lower,upper" in (project / "weights.csv").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_recipes_load_and_links_resolve(page):
    for _, code in blocks(page, "yaml"):
        settings = yaml.safe_load(code)
        joined = {join["source"]: "other.csv" for join in settings.get("joins", [])}
        recipe = load_recipe({"sources": {"main": "t.csv", **joined}, "target": "y", **settings})
        assert set(settings) <= recipe.model_fields_set
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        assert not anchor or anchor in anchors(linked), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    to_be_written = {"core/models/huber.py"}
    for path in set(re.findall(r"[` ](\w+/[\w/]+\.py)\b", page.read_text())) - to_be_written:
        assert (ROOT / path).exists() or (ROOT / "core" / path).exists(), path
