"""Secrets that a recipe names by their Prefect block."""

from typing import Any

from foldwise.schemas.errors import FoldwiseError


def read_secret(block_name: str) -> str:
    from prefect.blocks.system import Secret
    from prefect.utilities.asyncutils import run_coro_as_sync

    try:
        block: Any = run_coro_as_sync(Secret.aload(block_name))
    except ValueError as error:
        raise FoldwiseError(
            f"Prefect has no Secret block '{block_name}'. Create it under Blocks in its UI."
        ) from error
    return str(block.get())
