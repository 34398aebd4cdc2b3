"""What a finished training run tells its caller."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd
from mlflow.entities import LoggedModel

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Study
from foldwise.report.wording import settings
from foldwise.tracking.loading import load_model
from foldwise.tracking.promotion import Promotion
from foldwise.tracking.store import local_folder
from foldwise.tracking.training_log import row_counts


@dataclass(frozen=True)
class Logged:
    run_id: str
    model: LoggedModel
    artifacts: Path


@dataclass(frozen=True)
class TrainResult:
    """A run's findings. `summary()` is the object that `--json` prints."""

    run_id: str
    model_uri: str
    artifacts: Path
    name: str
    kind: str
    metric: str
    rows: dict[str, int]
    best: dict[str, Any]
    test: dict[str, float]
    baseline: dict[str, float]
    last_value: dict[str, float]  # a forecast's second baseline
    promotion: Promotion
    notices: list[str]  # the serious ones
    data_digest: str
    seconds: dict[str, float]
    leaderboard: pd.DataFrame = field(repr=False)  # each family's best

    @classmethod
    def of(
        cls,
        study: Study,
        evaluation: Evaluation,
        explanation: Explanation,
        logged: Logged,
        promotion: Promotion,
        seconds: dict[str, float],
    ) -> Self:
        split, best = study.split, study.selection.best
        parts: list[Any] = [split.dataset, split, study.selection, evaluation, explanation]
        notices = [notice for part in parts for notice in part.notices]
        return cls(
            run_id=logged.run_id,
            # A local folder loads with no tracking URI set.
            model_uri=str(local_folder(logged.model.artifact_location) or logged.model.model_uri),
            artifacts=logged.artifacts,
            name=split.recipe.name,
            kind=split.target.kind,
            metric=split.metric.name,
            rows=row_counts(split),
            best={"model": best.model, "params": best.params, "cv": best.mean},
            test=evaluation.test,
            baseline=evaluation.baseline,
            last_value=evaluation.last_value,
            promotion=promotion,
            notices=list(dict.fromkeys(notice.en for notice in notices if notice.serious)),
            data_digest=split.dataset.digest,
            seconds=seconds,
            leaderboard=leaderboard(study),
        )

    @property
    def report(self) -> Path:
        return self.artifacts / "report.html"

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return load_model(self.model_uri).predictor.predict(rows)

    def summary(self) -> dict[str, Any]:
        return asdict(self) | {"leaderboard": self.leaderboard.to_dict("records")}


def leaderboard(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": entry.model,
            "cv": entry.mean,
            "se": entry.se,
            "settings": f"failed: {entry.error}" if entry.error else settings(entry.params),
        }
        for entry in study.selection.leaders
    )
