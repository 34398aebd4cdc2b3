"""The recipe that travels with a model: without secrets, and valid after its folder has moved."""

import json
from pathlib import Path
from typing import Any

from foldwise.schemas.recipe import Recipe
from foldwise.sources import redacted_recipe


def dump_recipe(recipe: Recipe) -> str:
    inside = recipe.folder.is_relative_to(Path.cwd())
    folder = recipe.folder.relative_to(Path.cwd()) if inside else recipe.folder
    settings = _relative(redacted_recipe(recipe) | {"name": recipe.name}, f"{recipe.folder}/")
    return json.dumps({"folder": str(folder), "recipe": settings}, indent=1, default=repr)


def parse_recipe(text: str) -> Recipe:
    stored = json.loads(text)
    return Recipe.model_validate(stored["recipe"]).anchored(Path.cwd() / stored["folder"])


def _relative(value: Any, prefix: str) -> Any:
    if isinstance(value, dict):
        return {key: _relative(item, prefix) for key, item in value.items()}
    if isinstance(value, str):
        for scheme in ("", "sqlite:///"):
            if value.startswith(scheme + prefix):
                return scheme + value.removeprefix(scheme + prefix)
    return value
