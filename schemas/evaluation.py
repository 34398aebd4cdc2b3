"""How the selected model is judged and explained."""

from typing import Literal

from foldwise.schemas.section import Section


class EvaluationSettings(Section):
    """Top-level recipe keys about evaluation and the report."""

    explain: Literal["none", "standard", "full"] = "standard"
    language: Literal["en", "es"] = "en"
