"""How columns are prepared."""

from foldwise.schemas.section import Section


class PrepareSpec(Section):
    """Preparation for all columns."""


class ColumnPreparation(Section):
    """Per-column overrides of `prepare`."""
