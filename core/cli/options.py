"""Options that several commands share."""

from typing import Annotated

from cyclopts import Parameter

Overrides = Annotated[tuple[str, ...], Parameter(name="--set", show_default=False)]


def with_settings(overrides: Overrides, named: dict[str, str | None]) -> list[str]:
    """The overrides, followed by the recipe settings that have an option of their own."""
    return [*overrides, *(f"{key}={value}" for key, value in named.items() if value)]
