"""From what a user calls a model to its files."""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.artifacts
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import is_recipe_file, load_recipe
from foldwise.tracking import registry
from foldwise.tracking.store import local_folder, open_store, tracking_uri
from foldwise.tracking.workspace import lock, state_folder


def locate(model: str) -> tuple[str, str]:
    """The model's lasting URI, and a local folder with its files."""
    try:
        uri, location = _address(open_store(), model)
        # A bare address may hold another model next time, so only MLflow's own are kept.
        return uri, _download(location) if uri == location else str(_kept_copy(location))
    except MlflowException as error:
        raise FoldwiseError(f"Cannot load '{model}': {error.message}") from error


def find_run(client: MlflowClient, run_id: str) -> Run:
    try:
        return client.get_run(run_id)
    except MlflowException as error:
        raise FoldwiseError(f"There is no run '{run_id}' in this MLflow store.") from error


def _kept_copy(location: str) -> Path:
    """A server's model is fetched once. MLflow would leave a new temporary copy at every load."""
    if local := local_folder(location):
        return local
    kept = state_folder("models") / hashlib.sha256(location.encode()).hexdigest()[:32]
    with lock("models"):
        if not kept.exists():
            with TemporaryDirectory(dir=kept.parent) as draft:
                Path(_download(location, f"{draft}/model")).rename(kept)
    return kept


def _download(location: str, folder: str | None = None) -> str:
    return mlflow.artifacts.download_artifacts(
        location, dst_path=folder, tracking_uri=tracking_uri()
    )


def _address(client: MlflowClient, model: str) -> tuple[str, str]:
    if is_recipe_file(model):
        model = load_recipe(model).name
    if run := re.fullmatch(r"(?:runs:/)?([0-9a-f]{32})(?:/model)?", model):
        model = f"models:/{_model_id(find_run(client, run[1]))}"
    if logged := re.fullmatch(r"models:/(m-[0-9a-f]{32})", model):
        return model, client.get_logged_model(logged[1]).artifact_location
    named = re.fullmatch(r"(?:models:/)?([\w-]+)(?:@(\w+)|/(\d+|latest))?", model)
    if named is None:
        return model, model
    name, version = named[1], _version(client, *named.groups())
    return f"models:/{name}/{version}", client.get_model_version_download_uri(name, version)


def _model_id(run: Run) -> str:
    if not (outputs := run.outputs and run.outputs.model_outputs):
        parent = run.data.tags.get("mlflow.parentRunId")
        why = f"its parent {parent} has one" if parent else f"its status is {run.info.status}"
        raise FoldwiseError(f"Run {run.info.run_id} has no model; {why}.")
    return str(outputs[0].model_id)


def _version(client: MlflowClient, name: str, alias: str | None, number: str | None) -> str:
    model = registry.registered(client, name)
    if model is None or not model.latest_versions:
        raise registry.unknown_model(client, name)
    latest = str(max(int(version.version) for version in model.latest_versions))
    if number is not None:
        return latest if number == "latest" else number
    if (alias := alias or registry.CHAMPION) not in model.aliases:
        raise FoldwiseError(
            f"'{name}' has no {alias} yet. Use its latest version as {name}/{latest}, "
            f"or run: foldwise promote {name} {latest}"
        )
    return str(model.aliases[alias])
