"""From a file, a table's path or a dict, and command-line settings, to a checked recipe."""

import copy
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.recipe import ColumnSpec, Recipe

RECIPE_SUFFIXES = (".yaml", ".yml")
MOST_RECIPE_BYTES = 5_000_000
MOST_NESTING = 30


class _RecipeLoader(yaml.SafeLoader):
    """YAML 1.1 without its silent misreads: `no` and `007` stay text, and `1e-3` is a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise yaml.MarkedYAMLError(None, None, f"'{twice}' is given twice", node.start_mark)
        return super().construct_mapping(node, deep)


def _use_yaml_1_2_scalars() -> None:
    patterns = {
        "bool": r"true|True|TRUE|false|False|FALSE",
        "int": r"[-+]?(0|[1-9]\d*(_\d+)*)",
        "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.inf)",
        "null": r"~|null|",
        "merge": r"<<",
    }
    _RecipeLoader.yaml_implicit_resolvers = {}
    for tag, pattern in patterns.items():
        whole = re.compile(f"^(?:{pattern})$")
        _RecipeLoader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", whole, None)


_use_yaml_1_2_scalars()


def to_yaml(settings: Mapping[str, Any]) -> str:
    """Text that loads again. An object given from Python is written as its description."""
    plain = json.loads(json.dumps(settings, default=_plain))
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _plain(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)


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
        changes["models"] = _with_known_grids(models, settings.get("models"))
    for key, value in changes.items():
        if value is not None:
            _assign(settings, key, value)
    for key, value in _parse_overrides(overrides):
        _assign(settings, key, value)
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
    settings = _parse(path.read_bytes(), str(path))
    if not isinstance(settings, dict):
        raise FoldwiseError(f"{path} must hold keys such as `sources` and `target`.")
    return settings


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        _refuse_excess(text, origin)
        return yaml.load(text, _RecipeLoader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FoldwiseError(f"{origin}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise FoldwiseError(f"{origin} is not readable text. Save it as UTF-8.") from None


def _refuse_excess(text: str | bytes, origin: str) -> None:
    """Deep nesting, or aliases of aliases, would take time or memory far beyond their size."""
    anchors: list[str | None] = []
    for event in yaml.parse(text, _RecipeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            anchors.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchors.pop()
        if len(anchors) > MOST_NESTING:
            raise FoldwiseError(f"{origin} is nested more than {MOST_NESTING} levels deep.")
        if isinstance(event, yaml.AliasEvent) and any(anchors):
            raise FoldwiseError(f"{origin} has an alias (*) inside an anchor (&). Write it out.")


def _with_known_grids(models: Any, grids: Any) -> Any:
    """Naming models keeps the grids that the recipe gives them."""
    if isinstance(models, Mapping):
        return dict(models)
    names = models.split(",") if isinstance(models, str) else models
    known = grids if isinstance(grids, dict) else {}
    return {name.strip(): known.get(name.strip(), {}) for name in names if name.strip()}


def _parse_overrides(overrides: Iterable[str] | Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    parsed = []
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise FoldwiseError(f"--set {key}: write KEY=VALUE, such as split.folds=10.")
        parsed.append((key.strip(), _parse(text, f"--set {key}")))
    return parsed


def _assign(settings: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = _key_parts(key)
    for parent in parents:
        held = settings.get(parent)
        if parent == "models" and isinstance(held, str | list):
            settings[parent] = _with_known_grids(held, None)
        elif not isinstance(held, dict):
            shorthand = "column" if parent == "target" else "path"
            settings[parent] = {shorthand: held} if isinstance(held, str) else {}
        settings = settings[parent]
    settings[last] = value


def _key_parts(key: str) -> list[str]:
    """The dotted key's parts; a column's own dots (`columns.Sepal.Length.min`) stay in its name."""
    parts = key.split(".")
    if parts[0] != "columns":
        return parts
    setting = next((i for i in range(2, len(parts)) if parts[i] in ColumnSpec.model_fields), None)
    if setting is None:
        return parts
    return ["columns", ".".join(parts[1:setting]), *parts[setting:]]


def _describe(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for problem in error.errors(include_input=False):
        # Pydantic adds the branch of a union to the place; users know only their own keys.
        keys = [str(part) for part in problem["loc"] if not _names_a_type(str(part))]
        message = problem["msg"].removeprefix("Value error, ")
        problems.setdefault(".".join(keys), "is required" if "required" in message else message)
    return "; ".join(f"{place}: {text}" if place else text for place, text in problems.items())


def _names_a_type(part: str) -> bool:
    return part in ("int", "float", "str", "bool") or part.startswith(
        ("literal[", "function-", "list[", "dict[", "constrained-")
    )
