"""How a recipe runs unattended."""

from foldwise.schemas.section import Section


class OperationSettings(Section):
    """Top-level recipe keys about schedules, promotion, scoring and monitoring."""
