"""From a file, a table's path or a dict, and command-line settings, to a checked recipe."""

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.overrides import assign, parse_overrides, with_known_grids
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.yaml_text import from_yaml

RECIPE_SUFFIXES = (".yaml", ".yml")
MOST_RECIPE_BYTES = 5_000_000


def is_recipe_file(path: object) -> bool:
    return isinstance(path, str | Path) and Path(path).suffix.lower() in RECIPE_SUFFIXES


def load_recipe(
    data_or_recipe: str | Path | Mapping[str, Any] | Recipe | None,
    *,
    target: str | None = None,
    kind: str | None = None,
    models: str | Iterable[str] | Mapping[str, Any] | None = None,
    metric: str | None = None,
    overrides: Iterable[str] | Mapping[str, Any] = (),
) -> Recipe:
    """The recipe, with absolute paths. None stands for a DataFrame that the caller holds."""
    settings, folder, origin = _starting_point(data_or_recipe)
    if "target" in settings and not isinstance(settings["target"], dict):
        settings["target"] = {"column": settings["target"]}
    changes = {"target.column": target, "target.kind": kind, "metric": metric}
    if models is not None:
        changes["models"] = with_known_grids(models, settings.get("models"))
    for key, value in changes.items():
        if value is not None:
            assign(settings, key, value)
    for key, value in parse_overrides(overrides):
        assign(settings, key, value)
    if "target" not in settings and set(settings) <= set(Recipe.model_fields):
        raise FoldwiseError("Name the column to predict: --target COLUMN, or `target` in a recipe.")
    try:
        return Recipe.model_validate(settings).anchored(folder)
    except ValidationError as error:
        raise FoldwiseError(f"{origin}: {_describe(error)}") from None


def _starting_point(given: Any) -> tuple[dict[str, Any], Path, str]:
    if isinstance(given, Recipe):
        return given.model_dump(exclude_unset=True, by_alias=True), given.folder, "Recipe"
    if isinstance(given, Mapping):
        return copy.deepcopy(dict(given)), Path.cwd(), "Recipe"
    if is_recipe_file(given):
        path = Path(given).expanduser()
        return {"name": path.stem, **_read(path)}, path.resolve().parent, str(path)
    source = {} if given is None else {"path": str(given)}
    return {"sources": {"data": source}}, Path.cwd(), "Settings"


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        near = [p.name for p in path.parent.glob("*") if is_recipe_file(p)]
        hint = suggest(path.name, near) if near else "Write one with `foldwise init`."
        raise FoldwiseError(f"There is no recipe {path}. {hint}")
    if path.stat().st_size > MOST_RECIPE_BYTES:
        raise FoldwiseError(f"{path} is larger than a recipe may be (5 MB).")
    settings = from_yaml(path.read_bytes(), str(path))
    if not isinstance(settings, dict):
        raise FoldwiseError(f"{path} must hold keys such as `sources` and `target`.")
    return settings


def _describe(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for problem in error.errors(include_input=False):
        # Pydantic adds the branch of a union to the place; users know only their own keys.
        keys = [str(part) for part in problem["loc"] if not _names_a_type(str(part))]
        message = problem["msg"].removeprefix("Value error, ")
        problems.setdefault(
            ".".join(keys), "is required" if problem["type"] == "missing" else message
        )
    return "; ".join(f"{place}: {text}" if place else text for place, text in problems.items())


def _names_a_type(part: str) -> bool:
    return part in ("int", "float", "str", "bool") or part.startswith(
        ("literal[", "function-", "list[", "dict[", "constrained-")
    )
