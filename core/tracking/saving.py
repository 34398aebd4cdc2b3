"""A study's model as an MLflow model that takes raw rows."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import mlflow.pyfunc
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from foldwise.evaluation.study import Study
from foldwise.features import requirements
from foldwise.monitoring.reference import Reference
from foldwise.predictor import Predictor
from foldwise.tracking import pyfunc
from foldwise.tracking.loading import RECIPE_FILE, REFERENCE_FILE
from foldwise.tracking.runs import TrackedRun
from foldwise.tracking.store import FORMAT
from foldwise.tracking.stored_recipe import dump_recipe


def log_model(run: TrackedRun, study: Study, reference: Reference, scratch: Path) -> LoggedModel:
    """The run points at its model only once every file is in place."""
    model = run.client.create_logged_model(run.experiment_id, "model", run.id)
    description = Model(
        run_id=run.id,
        signature=_signature(study.predictor),
        model_id=model.model_id,
        model_uuid=model.model_id,
        metadata={"foldwise_format": FORMAT},
    )
    mlflow.pyfunc.save_model(
        str(scratch / "model"),
        loader_module=pyfunc.__name__,
        data_path=str(_write_data(study, reference, scratch / "foldwise")),
        mlflow_model=description,
        # Inferring this takes seconds, and names libraries that the model never uses.
        conda_env=_environment(study),
    )
    run.client.log_model_artifacts(model.model_id, str(scratch / "model"))
    model = run.client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    run.client.log_outputs(run.id, [LoggedModelOutput(model.model_id, 0)])
    return model


def _write_data(study: Study, reference: Reference, folder: Path) -> Path:
    folder.mkdir()
    with (folder / pyfunc.PREDICTOR_FILE).open("wb") as file:
        # cloudpickle also stores steps and estimators that were defined in a notebook.
        cloudpickle.dump(study.predictor, file)
    (folder / RECIPE_FILE).write_text(dump_recipe(study.split.recipe))
    (folder / REFERENCE_FILE).write_text(reference.to_json())
    return folder


def _signature(predictor: Predictor) -> ModelSignature:
    """Any stricter type refuses rows that `read_csv` gives. The model's contract judges them."""
    history = [] if predictor.history is None else [predictor.target.column]
    names = dict.fromkeys([*predictor.inputs, *history])
    inputs = [ColSpec(AnyType(), name, required=False) for name in names]
    answers = predictor.predict(predictor.example.head(1))
    outputs = [
        ColSpec("double" if values.dtype == float else AnyType(), name, required=name != "problem")
        for name, values in answers.items()
    ]
    return ModelSignature(Schema([*inputs]), Schema([*outputs]))


def _environment(study: Study) -> dict[str, Any]:
    optional = requirements(study.split.dataset.types, study.split.recipe)
    pinned = dict(study.predictor.versions) | {n: version(n) for n in ("foldwise", *optional)}
    python = f"python={pinned.pop('python')}"
    pip = [f"{name}=={number}" for name, number in pinned.items()]
    return {"channels": ["conda-forge"], "dependencies": [python, "pip", {"pip": pip}]}
