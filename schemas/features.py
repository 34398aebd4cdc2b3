"""How text, media and time series become columns."""

from foldwise.schemas.section import Section


class ColumnFeatures(Section):
    """Per-column settings for text, media and lags."""
