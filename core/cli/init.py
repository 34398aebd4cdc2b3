"""foldwise init"""

import json
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.cli.inspect import printable, read_table
from foldwise.cli.options import Overrides
from foldwise.schemas.errors import FoldwiseError

if TYPE_CHECKING:
    from foldwise.schemas.recipe import Recipe
    from foldwise.sources import Dataset

SCHEMA_FILE = "recipe.schema.json"
_MOST_COLUMNS = 30
_SUGGESTIONS = {
    "exclude": "exclude: []   # columns that will not be known at the time of prediction",
    "split": "split: {test: 0.2, folds: 5, seed: 0}   # also group: COLUMN, time: COLUMN",
    "prepare": "prepare: {impute: {method: [median, knn]}}   # a list means: search these",
    "models": "models: {boosting: {}, knn: {n_neighbors: [3, 9]}}   # default: chosen by size",
    "contract": "contract: {on_invalid: reject}   # or blank, stop",
}


def init(
    data: str,
    /,
    *,
    target: str,
    out: Path = Path("recipe.yaml"),
    overrides: Overrides = (),
) -> None:
    """Write a commented recipe for a table, ready to train or to edit.

    Parameters
    ----------
    data
        A table (file, folder, glob or URL).
    target
        The column to predict.
    out
        Where to write the recipe. An existing file is never replaced.
    overrides
        Any recipe setting, such as sources.data.sheet=2. May be repeated.
    """
    from foldwise.schemas.json_schema import recipe_schema
    from foldwise.schemas.loading import is_recipe_file, load_recipe
    from foldwise.sources import validate

    if not is_recipe_file(out):
        raise FoldwiseError("--out must end in .yaml.")
    if out.exists():
        raise FoldwiseError(f"{out} exists already. Choose another name with --out.")
    recipe = load_recipe(data, target=target, overrides=overrides)
    dataset = validate(read_table(recipe), recipe)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.with_name(SCHEMA_FILE).write_text(recipe_schema(), encoding="utf-8")
    out.write_text(_recipe_text(recipe, dataset, out.resolve().parent), encoding="utf-8")
    for notice in dataset.notices:
        if notice.serious:
            print(printable(notice.en))
    print(f"Wrote {out}, and {SCHEMA_FILE} for your editor.")
    print(f"Next: foldwise train {shlex.quote(str(out))}")


def _recipe_text(recipe: "Recipe", dataset: "Dataset", folder: Path) -> str:
    from foldwise.sources import redacted_recipe

    settings: dict[str, Any] = redacted_recipe(recipe) | {"name": recipe.name}
    split = {key: x for key, x in settings.pop("split", {}).items() if x is not None}
    settings |= {"split": split} if split else {}
    lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}"]
    lines += [
        f"name: {_yaml(settings.pop('name'))}   # the MLflow experiment and model",
        "sources:",
    ]
    for name, source in settings.pop("sources").items():
        if Path(source.get("path", "")).is_absolute():
            source["path"] = Path(os.path.relpath(source["path"], folder)).as_posix()
        lines.append(f"  {_yaml(name)}: {_yaml(source)}")
    kinds = "kind: regression, binary, multiclass, count or ordinal; inferred if left out"
    lines.append(f"target: {_yaml(settings.pop('target'))}   # {kinds}")
    lines += _column_lines(dataset, settings.pop("columns", {}), recipe.target.column)
    lines += [f"{key}: {_yaml(value)}" for key, value in settings.items()]
    lines += ["", *(f"# {text}" for key, text in _SUGGESTIONS.items() if key not in settings)]
    return "\n".join(lines) + "\n"


def _column_lines(dataset: "Dataset", stated: dict[str, Any], target: str) -> list[str]:
    """The types as found. Ranges stay comments, since fresh data may go beyond them."""
    described = [x for x in dataset.profile.itertuples() if x.column != target]
    summaries = {x.column: x.summary for x in described[:_MOST_COLUMNS]}
    lines = []
    for name in {**summaries, **stated}:
        remark = (
            f"left out, {dataset.left_out[name]}"
            if name in dataset.left_out
            else summaries.get(name, "")
        )
        own = {"type": dataset.types[name]} if name in summaries and name in dataset.types else {}
        comment = printable(remark)
        lines.append(
            f"  {_yaml(name)}: {_yaml(own | stated.get(name, {}))}   # {comment}".rstrip("# ")
        )
    if more := len(described) - len(summaries):
        lines.append(f"  # {more} more columns are typed as `foldwise inspect` shows")
    return (
        ["columns:   # add min, max, levels, pattern, required, unique or missing", *lines]
        if lines
        else []
    )


def _yaml(value: Any) -> str:
    """One line of YAML. Any text but a plain word is quoted, so that it is read back as text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    plain = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value)
    if plain and value.lower() not in ("true", "false", "null", "yes", "no", "on", "off"):
        return value
    return json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())
