"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

_MOST_CHOICES_SHOWN = 15


class FoldwiseError(Exception):
    """Bad input. The message says what, where and how to mend it; no traceback is shown."""


def suggest(name: object, choices: Iterable[object]) -> str:
    """A sentence with the nearest choice, or the choices where none is near."""
    names = [str(choice) for choice in choices]
    by_folded = {choice.casefold(): choice for choice in names}
    if near := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[near[0]]}'?"
    more = ", ..." if len(names) > _MOST_CHOICES_SHOWN else ""
    return f"Choose from: {', '.join(names[:_MOST_CHOICES_SHOWN])}{more}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FoldwiseError(
            f"This needs the '{extra}' extra ({module} is not installed). "
            f"In the foldwise folder, run: pip install '.[{extra}]'"
        ) from error
