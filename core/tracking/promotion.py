"""Registering a run's model, and recording whether it becomes the champion."""

from dataclasses import dataclass

import pandas as pd
from mlflow.entities import LoggedModel

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.study import Study
from foldwise.schemas.errors import FoldwiseError
from foldwise.scoring.contest import Verdict, contest, qualification
from foldwise.tracking import registry
from foldwise.tracking.loading import load_model
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.workspace import lock


@dataclass(frozen=True)
class Promotion:
    version: int
    champion: bool
    reason: str

    def __str__(self) -> str:
        verb = "is" if self.champion else "is not"
        return f"Version {self.version} {verb} the champion. {self.reason}"


def consider(
    run: TrackedRun, model: LoggedModel, study: Study, evaluation: Evaluation, raw: pd.DataFrame
) -> Promotion:
    """`raw` is the table that holds the study's test rows."""
    client, name = run.client, study.split.recipe.name
    version = str(registry.register(client, name, model).version)
    verdict = qualification(study, evaluation)
    with lock(f"champion-{name}"):
        if verdict.promoted and (champion := registry.champion(client, name)):
            verdict = _against(f"models:/{name}/{champion.version}", study, raw)
            run.log(tags={"compared_with_version": champion.version})
        run.log(
            metrics=verdict.figures,
            tags={"version": version, "promoted": verdict.promoted, "promotion": verdict.reason},
        )
        client.set_model_version_tag(name, version, "promotion", verdict.reason)
        if verdict.promoted:
            registry.crown(client, name, version)
    return Promotion(int(version), verdict.promoted, verdict.reason)


def _against(champion_uri: str, study: Study, raw: pd.DataFrame) -> Verdict:
    try:
        champion = load_model(champion_uri).predictor
    except FoldwiseError as error:
        return Verdict(False, f"The champion cannot be loaded for a comparison. {error}")
    return contest(study, champion, raw)
