"""YAML as recipes are written in it."""

import json
import re
from collections.abc import Mapping
from typing import Any

import yaml

from foldwise.schemas.errors import FoldwiseError

MOST_NESTING = 30


class _RecipeLoader(yaml.SafeLoader):
    """YAML 1.1 without its silent misreads: `no` and `007` stay text, and `1e-3` is a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise yaml.MarkedYAMLError(None, None, f"'{twice}' is given twice", node.start_mark)
        return super().construct_mapping(node, deep)


class _RecipeDumper(yaml.SafeDumper):
    """Quotes text that either dialect would read as something else, such as the code `1E5`."""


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
        for side in (_RecipeLoader, _RecipeDumper):
            side.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", whole, None)


_use_yaml_1_2_scalars()


def to_yaml(settings: Mapping[str, Any]) -> str:
    """Text that loads again. An object given from Python is written as its description."""
    plain = json.loads(json.dumps(settings, default=_plain))
    return yaml.dump(
        plain, Dumper=_RecipeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )


def _plain(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def from_yaml(text: str | bytes, origin: str) -> Any:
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
