"""Secrets that a recipe names by their Prefect block."""

from foldwise.schemas.errors import FoldwiseError


def read_secret(block_name: str) -> str:
    from prefect.blocks.system import Secret
    from prefect.utilities.asyncutils import run_coro_as_sync

    try:
        return str(run_coro_as_sync(Secret.aload(block_name)).get())
    except ValueError as error:
        raise FoldwiseError(
            f"Prefect has no Secret block '{block_name}'. Create it under Blocks in its UI."
        ) from error
