"""Pieces of the diagnoses' sentences."""

from collections.abc import Iterable

_MOST_LISTED = 5


def listed(items: list[str]) -> str:
    """The first few, and a count of the rest that reads alike in both languages."""
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" (+{rest})" if rest > 0 else "")


def quoted(names: Iterable[object]) -> str:
    return listed([f"'{name}'" for name in names])
