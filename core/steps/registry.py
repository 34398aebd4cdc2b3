"""Methods by name, and users' own classes by import path."""

from inspect import signature
from pkgutil import resolve_name
from typing import Any

from foldwise.schemas.errors import FoldwiseError, suggest


class Settings(dict[str, Any]):
    """One choice of a stage's settings, which remembers the keys that mattered."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.used: set[str] = set()

    def use(self, key: str, default: Any = None) -> Any:
        self.used.add(key)
        return self.get(key, default)


class Registry(dict[str, Any]):
    """A stage's method classes. Their parameters are named as the recipe's keys are."""

    def __init__(self, what: str, **methods: Any) -> None:
        super().__init__(methods)
        self.what = what

    def __missing__(self, name: str) -> Any:
        raise FoldwiseError(f"There is no {self.what} '{name}'. {suggest(name, self)}")

    def make(self, name: str, settings: Settings) -> Any:
        """The unfitted method, given those of the settings that it takes."""
        method = self[name]
        keys = [key for key in signature(method).parameters if key in settings]
        return method(**{key: settings.use(key) for key in keys})


def load_object(path: str) -> Any:
    """The class or function at `package.module:Name`."""
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise FoldwiseError(
            f"Cannot load '{path}': {error}. Write it as package.module:Name, "
            "and install the package or put its folder on PYTHONPATH."
        ) from error
