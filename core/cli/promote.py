"""foldwise promote"""

from foldwise.schemas.errors import FoldwiseError


def promote(name: str, version: int | None = None, /, *, rollback: bool = False) -> None:
    """Make a version the champion, or bring the previous champion back.

    Parameters
    ----------
    name
        The recipe's name.
    version
        The version that becomes the champion.
    rollback
        Restore the champion that the present one replaced.
    """
    if rollback == (version is not None):
        raise FoldwiseError("Give either a version or --rollback.")
    from foldwise.services.session import close_dead_runs_if_any
    from foldwise.tracking.registry import promote_by_hand
    from foldwise.tracking.store import open_store

    close_dead_runs_if_any()
    champion = promote_by_hand(open_store(), name, version)
    print(f"Version {champion} is the champion of '{name}'.")
