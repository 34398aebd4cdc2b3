"""From raw tables to a tracked, explained model, with nothing fitted outside the fold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.api import load, train
    from foldwise.schemas.errors import FoldwiseError
    from foldwise.search.grid_search import GridSearchCV

__all__ = ["FoldwiseError", "GridSearchCV", "load", "train"]

# Resolved on first use, so that `import foldwise` and `--help` load nothing heavy.
_HOMES = {
    "FoldwiseError": "foldwise.schemas.errors",
    "GridSearchCV": "foldwise.search.grid_search",
    "load": "foldwise.api",
    "train": "foldwise.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
