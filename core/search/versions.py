"""The versions that decide a search's results."""

import sys
from functools import cache
from importlib.metadata import version

_LIBRARIES = ("python", "foldwise", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy")


def version_of(library: str) -> str:
    return "{}.{}".format(*sys.version_info) if library == "python" else version(library)


@cache
def versions() -> dict[str, str]:
    return {library: version_of(library) for library in _LIBRARIES}
