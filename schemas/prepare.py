"""How columns are prepared. A list means "search these"."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_serializer, model_validator

from foldwise.schemas.section import Label, Many, Section, T


def _not_empty(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("give at least one value")
    return values


Searched = Annotated[Many[T], AfterValidator(_not_empty)]
Count = Annotated[int, Field(ge=1)]


class Stage(Section):
    """One stage's settings. Names alone stand for its `method`."""

    @model_validator(mode="before")
    @classmethod
    def _names_stand_for_methods(cls, value: Any) -> Any:
        key = "method" if "method" in cls.model_fields else "action"
        return {key: value} if isinstance(value, str | list | tuple) else value


class ImputeSpec(Stage):
    method: Searched[str] | None = None
    """drop, mean, median, mode, constant, knn or mice. Default: median; trees keep their gaps."""
    by: Many[str] | None = None
    """For mean, median and mode: take the value within the groups of these columns."""
    value: Searched[float | str] | None = None
    """For constant: a number fills numbers, a word fills categories. Default: 0."""
    neighbors: Searched[Count] | None = None
    """For knn. Default: 5."""
    rounds: Searched[Count] | None = None
    """For mice. Default: 5."""
    flags: Searched[bool] | None = None
    """Add a 0/1 feature for each filled column that had gaps. Default: true."""


class OutlierSpec(Stage):
    rule: Searched[str] | None = None
    """iqr (default), zscore, mad, quantile, isolation or cook."""
    action: Searched[Literal["keep", "drop", "clip", "impute"]] | None = None
    """Default: keep. Only training rows are ever dropped."""
    threshold: Searched[Annotated[float, Field(gt=0)]] | None = None
    """Default: 1.5 (iqr), 3 (zscore), 3.5 (mad), 0.01 (quantile, isolation), 4 (cook, over n)."""


class ScaleSpec(Stage):
    method: Searched[str] | None = None
    """none, standard, minmax, maxabs, robust, power or quantile. Default: standard; trees none."""
    interval: tuple[float, float] | None = None
    """For minmax. Default: [0, 1]."""
    distribution: Searched[Literal["normal", "uniform"]] | None = None
    """For quantile. Default: normal."""

    @model_validator(mode="after")
    def _check_interval(self) -> Self:
        if self.interval and not self.interval[0] < self.interval[1]:
            raise ValueError("interval must be [low, high], with low below high")
        return self


class TargetTransformSpec(Stage):
    method: Searched[str] | None = None
    """none (default), log, sqrt or boxcox. Predictions come back in the original units."""


class EncodeSpec(Stage):
    method: Searched[str] | None = None
    """dummy, one_hot, ordinal, map, binary, hashing, leave_one_out, target, similarity, native,
    native_target, codes, or your own transformer as package.module:Name. Default: by model."""
    values: dict[Label, float] | None = None
    """For map: the number of each level."""
    min_count: Searched[Count] | None = None
    """Levels with fewer training rows are pooled into one."""
    max_levels: Searched[Count] | None = None
    """Only this many levels, the most frequent, stay out of the pool."""
    smoothing: Searched[Annotated[float, Field(ge=0)] | Literal["auto"]] | None = None
    """For target: how many rows the overall mean counts for. Default: estimated."""
    buckets: Searched[Annotated[int, Field(ge=2, le=2**16)]] | None = None
    """For hashing. Default: 32."""
    prototypes: Searched[Count] | None = None
    """For similarity: how many frequent spellings each value is compared with. Default: 100."""


class OwnStepSpec(Section):
    step: Any
    """A scikit-learn transformer: package.module:Name, or from Python the object itself."""
    params: dict[str, Searched[Any]] = {}
    at: Literal["start", "end"] = "end"
    """start: on the typed table, before all else. end: on the prepared matrix."""

    @model_validator(mode="before")
    @classmethod
    def _step_stands_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"step": value}

    @model_serializer(when_used="json")
    def _by_name(self) -> dict[str, Any]:
        """A live object is written as its import path and parameters, so that the run repeats."""
        step, params = self.step, self.params
        if hasattr(step, "get_params") and not isinstance(step, type):
            own = {key: [value] for key, value in step.get_params(deep=False).items()}
            step, params = type(step), own | params
        if hasattr(step, "__qualname__"):
            step = f"{step.__module__}:{step.__qualname__}"
        return {"step": step, "params": params, "at": self.at}


class ColumnPreparation(Section):
    """Per-column overrides of `prepare`."""

    impute: ImputeSpec | None = None
    outliers: OutlierSpec | None = None
    scale: ScaleSpec | None = None
    encode: EncodeSpec | None = None


class PrepareSpec(ColumnPreparation):
    """Preparation for all columns."""

    target: TargetTransformSpec | None = None
    steps: Many[OwnStepSpec] = []
    """Your own steps, fitted inside each fold like the rest."""
