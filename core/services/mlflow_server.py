"""MLflow's UI and API in one process, without the job workers that `mlflow server` adds."""

import os

from mlflow.server import constants
from starlette.types import ASGIApp

from foldwise.tracking.store import open_store, tracking_uri
from foldwise.tracking.workspace import store_folder

NEEDS_PASSWORD_GUARD = True


def create_app() -> ASGIApp:
    open_store()
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = tracking_uri()
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = store_folder().as_uri()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ["MLFLOW_ENABLE_AI_GATEWAY"] = "false"
    # The guard around this app is stricter: it also refuses pages on other local ports.
    os.environ["MLFLOW_SERVER_DISABLE_SECURITY_MIDDLEWARE"] = "true"
    from mlflow.server.fastapi_app import create_fastapi_app

    return create_fastapi_app()
