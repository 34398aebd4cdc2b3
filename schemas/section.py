"""What every part of the recipe shares."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from foldwise.schemas.errors import suggest

T = TypeVar("T")

Label = bool | int | float | str

# One value or a list of them; always a list once parsed.
Many = Annotated[
    list[T],
    BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value]),
]


class Section(BaseModel):
    """A part of the recipe, in which an unknown key is an error with a suggestion."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, value: Any) -> Any:
        if isinstance(value, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in value:
                if key not in known:
                    raise ValueError(f"unknown key '{key}'. {suggest(key, known)}")
        return value
