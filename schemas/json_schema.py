"""The recipe's JSON Schema, for editors. `python -m foldwise.schemas.json_schema` prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from foldwise.schemas.recipe import Recipe

_TEXT = {"type": "string"}


class _WithShorthands(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        """Where a list is wanted, one value will do."""
        found = super().function_before_schema(schema)
        return {"anyOf": [found["items"], found]} if found.get("type") == "array" else found

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def recipe_schema() -> str:
    schema = Recipe.model_json_schema(schema_generator=_WithShorthands)
    keys, sections = schema["properties"], schema["$defs"]
    _allow(keys["sources"]["additionalProperties"], _TEXT)
    _allow(keys["sources"], _TEXT)
    _allow(keys["target"], {"type": ["string", "integer"]})
    _allow(keys["models"], {"type": ["string", "array", "object"]})
    _allow(sections["JoinSpec"]["properties"]["as_of"], _TEXT)
    _allow(sections["SourceSpec"]["properties"]["sheet"], {"type": "integer"})
    _allow(sections["SourceSpec"]["properties"]["delimiter"], {"enum": ["tab", "space"]})
    _allow(sections["SplitSpec"]["properties"]["test_source"], _TEXT)
    for stage in ("impute", "outliers", "scale", "encode"):
        for section in ("PrepareSpec", "ColumnSpec"):
            _allow(sections[section]["properties"][stage], {"type": ["string", "array"]})
    for section, key in (("ScoreSpec", "source"), ("ScoreSpec", "out"), ("MonitorSpec", "source")):
        _allow(sections[section]["properties"][key], _TEXT)
    _allow(sections["OwnStepSpec"], _TEXT)
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def _allow(key: dict[str, Any], shorthand: dict[str, Any]) -> None:
    full = {name: key.pop(name) for name in list(key) if name not in ("description", "default")}
    key["anyOf"] = [full, shorthand]


if __name__ == "__main__":
    print(recipe_schema(), end="")
