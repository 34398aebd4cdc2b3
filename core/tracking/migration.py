"""Opening stored models whose libraries have since changed their layout."""

import pickle
from functools import cache
from typing import Any

import numpy as np

_NUMERIC_SPLIT, _LEAF = 0, -1


class Unpickler(pickle.Unpickler):
    """scikit-learn 1.10 gave trees categorical splits, and cannot open those of 1.9."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if (module, name) == ("sklearn.tree._tree", "Tree") and hasattr(found, "split_kind"):
            return _widening(found)
        return _without_categories(found) if module == "sklearn.tree._classes" else found


@cache
def _widening(tree: Any) -> type:
    from sklearn.tree._tree import NODE_DTYPE

    class Tree(tree):
        def __new__(cls, n_features: int, n_classes: Any, n_outputs: int, *levels: Any) -> Any:
            levels = levels or (np.full(n_features, -1, np.intp),)
            return super().__new__(cls, n_features, n_classes, n_outputs, *levels)

        def __setstate__(self, state: dict[str, Any]) -> None:
            stored = state["nodes"]
            nodes = np.zeros(len(stored), NODE_DTYPE)
            nodes["split_kind"] = np.where(stored["left_child"] < 0, _LEAF, _NUMERIC_SPLIT)
            for field in stored.dtype.names:
                nodes[field] = stored[field]
            super().__setstate__(state | {"nodes": nodes})

    return Tree


@cache
def _without_categories(estimator: Any) -> type:
    class Blank:
        def __new__(cls) -> Any:
            blank = estimator.__new__(estimator)
            blank.is_categorical_ = None  # a stored value replaces it
            return blank

    return Blank
