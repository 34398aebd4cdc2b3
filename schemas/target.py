"""The column to predict."""

from typing import Literal

from foldwise.schemas.section import Label, Section

Kind = Literal["regression", "binary", "multiclass", "count", "ordinal"]


class TargetSpec(Section):
    column: str
    kind: Kind | None = None
    """Inferred from the values when left out."""
    order: list[Label] | None = None
    """The classes of an ordinal target, lowest first."""
    positive: Label | None = None
    """The class of a binary target that recall, precision and effects speak of."""
    exposure: str | None = None
    """For a count: the column with the time or size over which it was observed."""
