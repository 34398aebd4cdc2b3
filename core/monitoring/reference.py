"""What a model's training data looked like. It is stored beside the model, as plain JSON."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from foldwise.evaluation.metrics import metric_named
from foldwise.monitoring.bins import Bins
from foldwise.target import Target

if TYPE_CHECKING:
    from foldwise.evaluation.sample import Sample
    from foldwise.evaluation.study import Split


@dataclass(frozen=True)
class Profile:
    bins: Bins
    counts: list[int]

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        bins = Bins.of(values)
        return cls(bins, bins.tally(values).tolist())


@dataclass(frozen=True)
class Reference:
    columns: dict[str, Profile]
    predictions: dict[str, Profile]
    loss: float  # the kind's default metric, on rows that the model was not fitted to
    loss_error: float | None
    training_rows: int

    def to_json(self) -> str:
        return json.dumps(self, default=vars)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        profiles: dict[str, Any] = {
            part: {
                name: Profile(Bins(**p["bins"]), p["counts"]) for name, p in stored[part].items()
            }
            for part in ("columns", "predictions")
        }
        return cls(**(stored | profiles))


def prediction_columns(prediction: np.ndarray, target: Target) -> pd.DataFrame:
    """The predictions whose distribution is watched, under their names in the output."""
    if not target.n_classes:
        return pd.DataFrame({"prediction": prediction})
    frame = pd.DataFrame(prediction, columns=[f"probability_{c}" for c in target.classes])
    return frame.iloc[:, [target.positive]] if target.n_classes == 2 else frame


def reference_of(split: "Split", held_out: "Sample") -> Reference:
    """`held_out` has the predictions for the test rows, or else the out-of-fold ones."""
    y, prediction, weight = held_out.y, held_out.prediction, held_out.weight
    loss = metric_named(None, split.target)
    # Out-of-fold predictions come from other fits than the stored one, and are spread differently.
    watched = prediction_columns(prediction, split.target) if len(split.test) else {}
    return Reference(
        columns={name: Profile.of(values) for name, values in split.train.X.items()},
        predictions={name: Profile.of(values) for name, values in watched.items()},
        loss=loss.score(y, prediction, weight),
        loss_error=loss.standard_error(y, prediction, weight),
        training_rows=len(split.train),
    )
