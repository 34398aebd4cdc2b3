"""Changing a recipe's settings for one run, as `--set` and `--models` do."""

from collections.abc import Iterable, Mapping
from typing import Any

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import ColumnSpec
from foldwise.schemas.yaml_text import from_yaml


def with_known_grids(models: Any, grids: Any) -> Any:
    """Naming models keeps the grids that the recipe gives them."""
    if isinstance(models, Mapping):
        return dict(models)
    names = models.split(",") if isinstance(models, str) else models
    known = grids if isinstance(grids, dict) else {}
    return {name.strip(): known.get(name.strip(), {}) for name in names if name.strip()}


def parse_overrides(overrides: Iterable[str] | Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    parsed = []
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise FoldwiseError(f"--set {key}: write KEY=VALUE, such as split.folds=10.")
        parsed.append((key.strip(), from_yaml(text, f"--set {key}")))
    return parsed


def assign(settings: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key, and keep what stands beside it, also where that is in short form."""
    parts = _key_parts(key)
    held: Any = settings
    for depth, part in enumerate(parts[:-1]):
        place = _place(held, part, key)
        inner = held[place] if isinstance(held, list) else held.get(place)
        held[place] = _written_out(parts[: depth + 1], inner, parts[depth + 1])
        held = held[place]
    held[_place(held, parts[-1], key)] = value


def _place(held: dict[str, Any] | list[Any], part: str, key: str) -> Any:
    if isinstance(held, dict):
        return part
    if not part.isdecimal() or int(part) >= len(held):
        raise FoldwiseError(
            f"--set {key}: '{part}' must be a position in the list, from 0 to {len(held) - 1}."
        )
    return int(part)


def _written_out(path: list[str], held: Any, following: str) -> Any:
    """A copy of what `path` holds, in its long form. A YAML alias shares the original."""
    if isinstance(held, dict):
        return dict(held)
    if held is None:
        return {}
    if path == ["models"]:
        return with_known_grids(held, None)
    if isinstance(held, list) and (following.isdecimal() or path[-1] in ("joins", "steps")):
        return list(held)
    return {_short_for(path): held}


def _short_for(path: list[str]) -> str:
    """The key that a section's short form stands for."""
    match path:
        case ["target"]:
            return "column"
        case ["sources"]:
            return "data"
        case ["prepare" | "columns", *_, "impute" | "scale" | "encode" | "target"]:
            return "method"
        case ["prepare" | "columns", *_, "outliers"]:
            return "action"
        case ["prepare", "steps", *_]:
            return "step"
        case ["joins", _, "as_of"]:
            return "time"
    return "path"


def _key_parts(key: str) -> list[str]:
    """The dotted key's parts; a column's own dots (`columns.Sepal.Length.min`) stay in its name."""
    parts = key.split(".")
    if parts[0] != "columns":
        return parts
    setting = next((i for i in range(2, len(parts)) if parts[i] in ColumnSpec.model_fields), None)
    if setting is None:
        return parts
    return ["columns", ".".join(parts[1:setting]), *parts[setting:]]
