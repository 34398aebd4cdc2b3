"""foldwise up"""

from pathlib import Path

from foldwise.tracking.addresses import MLFLOW_PORT, PREFECT_PORT


def up(
    *recipes: Path,
    prefect_port: int = PREFECT_PORT,
    mlflow_port: int = MLFLOW_PORT,
    host: str = "127.0.0.1",
    pool: str | None = None,
) -> None:
    """Start the Prefect UI, the MLflow UI and the scheduler, until Ctrl-C.

    Parameters
    ----------
    recipes
        Recipe files. Each gets a train, a score and a monitor deployment.
    prefect_port
        The port of the Prefect UI.
    mlflow_port
        The port of the MLflow UI.
    host
        The address to listen on. Any but 127.0.0.1 needs FOLDWISE_AUTH=user:password.
    pool
        Only deploy, to this work pool of the server at PREFECT_API_URL.
    """
    from foldwise.services import up as service

    if pool is None:
        service.run(recipes, host, prefect_port, mlflow_port)
    else:
        service.deploy_to_pool(recipes, pool)
