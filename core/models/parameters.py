"""Handing a recipe's parameters to an estimator."""

from collections.abc import Collection, Iterable
from typing import Any

from foldwise.schemas.errors import FoldwiseError, suggest


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise FoldwiseError(f"unknown parameter '{name}'. {suggest(name, known)}")


def configure(params: dict[str, Any], estimator: Any, aliases: tuple[str, ...] = ()) -> None:
    """`aliases` are names that the caller has dealt with."""
    refuse_unknown(params, [*aliases, *estimator.get_params()])
    estimator.set_params(**{name: value for name, value in params.items() if name not in aliases})
