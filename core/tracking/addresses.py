"""Where the two UIs are, or will be when `foldwise up` next runs."""

import json
import os
from dataclasses import asdict, dataclass
from urllib.parse import urlsplit

from foldwise.tracking.workspace import state_folder

PREFECT_PORT = 4200
MLFLOW_PORT = 5000
LEADERBOARD_VIEW = "leaderboard"


@dataclass(frozen=True)
class Addresses:
    prefect: str = f"http://127.0.0.1:{PREFECT_PORT}"
    mlflow: str = f"http://127.0.0.1:{MLFLOW_PORT}"

    def remember(self) -> None:
        draft = state_folder("up") / "addresses.draft"
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(draft.with_suffix(".json"))

    def flow_run(self, flow_run_id: object) -> str:
        return f"{self.prefect}/runs/flow-run/{flow_run_id}"

    def run(self, experiment_id: str, run_id: str) -> str:
        page = f"{self.mlflow}/#/experiments/{experiment_id}/runs/{run_id}"
        return f"{page}?workflowType=machine_learning"

    def leaderboard(self, experiment_id: str | None) -> str:
        if experiment_id is None:
            return f"{self.mlflow}/#/experiments?workflowType=machine_learning"
        page = f"{self.mlflow}/#/experiments/{experiment_id}/runs"
        return f"{page}?workflowType=machine_learning&viewStateShareKey={LEADERBOARD_VIEW}"


def remembered() -> Addresses:
    """The addresses that `foldwise up` last used in this folder."""
    path = state_folder("up") / "addresses.json"
    return Addresses(**json.loads(path.read_text())) if path.exists() else Addresses()


def addresses() -> Addresses:
    """The team's servers where the environment names them, else this folder's."""
    local = remembered()
    prefect = os.environ.get("PREFECT_UI_URL") or os.environ.get("PREFECT_API_URL", "")
    mlflow = os.environ.get("MLFLOW_TRACKING_URI", "")
    return Addresses(
        without_credentials(prefect).removesuffix("/api") or local.prefect,
        without_credentials(mlflow) if mlflow.startswith("http") else local.mlflow,
    )


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    if not parts.netloc:
        return url
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
