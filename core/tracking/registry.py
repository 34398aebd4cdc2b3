"""Model versions under a recipe's name, and which of them is the champion."""

from mlflow import MlflowClient
from mlflow.entities import LoggedModel
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.tracking.workspace import lock

CHAMPION = "champion"
_REPLACED = "replaced_version"


def registered(client: MlflowClient, name: str) -> RegisteredModel | None:
    try:
        return client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def register(client: MlflowClient, name: str, model: LoggedModel) -> ModelVersion:
    with lock("registry"):
        if registered(client, name) is None:
            client.create_registered_model(name)
        # MLflow would look a models:/ URI up in its default store, and not in the client's.
        source = model.artifact_location
        return client.create_model_version(
            name, source, model.source_run_id, model_id=model.model_id
        )


def champion(client: MlflowClient, name: str) -> ModelVersion | None:
    model = registered(client, name)
    if model is None or CHAMPION not in model.aliases:
        return None
    return client.get_model_version(name, model.aliases[CHAMPION])


def crown(client: MlflowClient, name: str, version: str) -> None:
    """Make a version the champion. It remembers whom it replaced, for a rollback."""
    present = champion(client, name)
    if present is not None and str(present.version) != str(version):
        client.set_model_version_tag(name, version, _REPLACED, present.version)
    client.set_registered_model_alias(name, CHAMPION, version)


def promote_by_hand(client: MlflowClient, name: str, version: int | None) -> str:
    """Crown `version`, or with None the one that the champion replaced. Returns the champion."""
    if registered(client, name) is None:
        raise unknown_model(client, name)
    with lock(f"champion-{name}"):
        chosen = _predecessor(client, name) if version is None else str(version)
        versions = [str(v.version) for v in client.search_model_versions(f"name = '{name}'")]
        if chosen not in versions:
            known = ", ".join(sorted(versions, key=int))
            raise FoldwiseError(f"'{name}' has no version {chosen}. Its versions are {known}.")
        if version is None:
            client.set_registered_model_alias(name, CHAMPION, chosen)
        else:
            crown(client, name, chosen)
        reason = "Champion by a rollback." if version is None else "Champion by hand."
        client.set_model_version_tag(name, chosen, "promotion", reason)
    return chosen


def unknown_model(client: MlflowClient, name: str) -> FoldwiseError:
    names = [model.name for model in client.search_registered_models() if model.latest_versions]
    hint = suggest(name, names) if names else "Nothing has been trained in this folder."
    return FoldwiseError(f"There is no run or model '{name}'. {hint}")


def _predecessor(client: MlflowClient, name: str) -> str:
    present = champion(client, name)
    if present is None or _REPLACED not in present.tags:
        raise FoldwiseError(f"'{name}' has no earlier champion to roll back to.")
    return str(present.tags[_REPLACED])
