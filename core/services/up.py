"""The two servers and the runner, started and stopped together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import is_recipe_file, load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.services.child import ChildServer
from foldwise.services.network import bypass_proxy, check_address, credentials, url_of
from foldwise.services.private import server_settings
from foldwise.services.session import session
from foldwise.tracking.addresses import Addresses, remembered
from foldwise.tracking.workspace import if_free, lock, state_folder


def run(files: Sequence[Path], host: str, prefect_port: int, mlflow_port: int) -> None:
    recipes = _load(files)
    with _only_one(), ExitStack() as stack:
        own_prefect = not os.environ.get("PREFECT_API_URL")
        own_mlflow = not os.environ.get("MLFLOW_TRACKING_URI", "").startswith("http")
        if own_prefect and own_mlflow and prefect_port == mlflow_port:
            raise FoldwiseError("The two servers need different ports.")
        if own_prefect:
            check_address(host, prefect_port, "--prefect-port")
        if own_mlflow:
            check_address(host, mlflow_port, "--mlflow-port")
        servers = [ChildServer("mlflow", {}, host, mlflow_port)] if own_mlflow else []
        servers += [_start_prefect(host, prefect_port)] if own_prefect else []
        for server in servers:
            stack.enter_context(server)
        from foldwise.services.runner import serve_recipes

        Addresses(url_of(host, prefect_port), url_of(host, mlflow_port)).remember()
        serve_recipes(recipes, servers, sole_runner=own_prefect)


def deploy_to_pool(files: Sequence[Path], pool: str) -> None:
    recipes = _load(files)
    if not os.environ.get("PREFECT_API_URL"):
        raise FoldwiseError("A work pool lives on a Prefect server. Set PREFECT_API_URL to it.")
    with session("foldwise.services.runner"):
        from foldwise.services.runner import deploy

        deploy(recipes, pool)
    print(f"Deployed to '{pool}'. Its workers need foldwise installed, and {Path.cwd()}.")


def _load(files: Sequence[Path]) -> dict[Path, Recipe]:
    recipes: dict[Path, Recipe] = {}
    for file in files:
        if not is_recipe_file(file):
            raise FoldwiseError(f"{file} is not a recipe. Write one with `foldwise init`.")
        recipe = load_recipe(file)
        if recipe.name in (other.name for other in recipes.values()):
            raise FoldwiseError(f"Two recipes are named '{recipe.name}'. Give each its own `name`.")
        recipes[file] = recipe
    return recipes


@contextmanager
def _only_one() -> Iterator[None]:
    with if_free(lock("up")) as free:
        if not free:
            raise FoldwiseError(
                f"`foldwise up` already runs in this folder, at {remembered().prefect}. "
                "Stop it with Ctrl-C first."
            )
        yield


def _start_prefect(host: str, port: int) -> ChildServer:
    bypass_proxy()
    # The runs that the runner starts inherit these.
    os.environ["PREFECT_API_URL"] = f"{url_of(host, port)}/api"
    if auth := credentials():
        os.environ["PREFECT_API_AUTH_STRING"] = auth
    return ChildServer("prefect", _prefect_settings(), host, port)


def _prefect_settings() -> dict[str, str]:
    return server_settings(credentials()) | {
        "PREFECT_SERVER_UI_ENABLED": "true",
        # Relative, so that the UI works under whatever name the browser reached it by.
        "PREFECT_SERVER_UI_API_URL": "/api",
        # By default Prefect writes its UI's files into site-packages, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(state_folder("prefect") / "ui"),
        "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "3",
        "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "2",
    }
