"""When two unfitted objects would do the same work."""

from collections.abc import Hashable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

_PLAIN = (str, bytes, int, float, type(None), np.generic)
# What `clone` carries over besides the parameters.
_CLONED_SETTINGS = ("_sklearn_output_config", "_metadata_request")


class _Itself:
    """Equal only for the very same object, which it keeps alive so that its id stays unique."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.value is self.value


def fingerprint(value: Any, ignore: tuple[str, ...] = ()) -> Hashable:
    """Equal for equal classes and parameters, apart from those named in `ignore`."""
    kind: Any = type(value)
    if isinstance(value, _PLAIN):
        return kind, value  # the type matters: max_features=1 is not max_features=1.0
    if isinstance(value, list | tuple):
        return kind, *map(fingerprint, value)
    if kind is dict:
        return kind, *((fingerprint(key), fingerprint(item)) for key, item in value.items())
    if kind is np.ndarray and value.dtype != object:
        return kind, value.dtype.str, value.shape, value.tobytes()
    if getattr(kind, "__sklearn_clone__", None) is BaseEstimator.__sklearn_clone__:
        params = {k: v for k, v in value.get_params(deep=False).items() if k not in ignore}
        settings = [getattr(value, name, None) for name in _CLONED_SETTINGS]
        return kind, fingerprint(params), fingerprint(settings)
    if is_dataclass(type(value)) and not hasattr(value, "fit"):
        return kind, fingerprint([getattr(value, field.name) for field in fields(value)])
    return (kind, value) if isinstance(value, Hashable) else _Itself(value)
