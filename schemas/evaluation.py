"""How the selected model is judged and explained."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from foldwise.schemas.section import Label, Many, Section

Cost = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Mistake(Section):
    actual: Label
    predicted: Label
    cost: Cost


class CostSpec(Section):
    """What each mistake costs. One that is not named costs 1, and a right answer 0."""

    false_positive: Cost | None = None
    false_negative: Cost | None = None
    mistakes: list[Mistake] = Field(default_factory=list)
    """For any number of classes: `{actual, predicted, cost}`."""


class EffectsSpec(Section):
    """The plain model behind effects.csv."""

    features: Many[str] | None = None
    """Default: the number, boolean, category and date features."""
    missing: Literal["auto", "complete", "impute"] = "auto"
    """`auto` imputes where complete cases would lose more than a tenth of the rows."""
    imputations: int | None = Field(default=None, ge=2, le=200)
    """Default: 5 to 20, more for smaller tables."""


class EvaluationSettings(Section):
    """Top-level recipe keys about evaluation and the report."""

    coverage: float = Field(default=0.9, gt=0, lt=1)
    """The share of new rows that `lower` and `upper` should contain."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """The probability from which the positive class is predicted. Default: 0.5, or tuned."""
    costs: CostSpec | None = None
    slices: Many[str] = Field(default_factory=list)
    """Columns by whose values the test metrics are also given."""
    effects: EffectsSpec = Field(default_factory=EffectsSpec)
    explain: Literal["none", "standard", "full"] = "standard"
    """`none` leaves only the effects; `full` adds a learning curve and the variance."""
    language: Literal["en", "es"] = "en"
    """The language of the report."""

    @model_validator(mode="after")
    def _one_decision_rule(self) -> Self:
        if self.threshold is not None and self.costs is not None:
            raise ValueError("`threshold` and `costs` both set the decision. Keep one of them.")
        return self
