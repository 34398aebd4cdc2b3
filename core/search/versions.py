"""The versions that decide a search's results."""

import sys
from functools import cache
from importlib.metadata import version

_LIBRARIES = ("foldwise", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy")


@cache
def versions() -> dict[str, str]:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python} | {name: version(name) for name in _LIBRARIES}
