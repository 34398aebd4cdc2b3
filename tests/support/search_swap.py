"""A pytest plugin that puts our GridSearchCV under the tests that ship inside scikit-learn."""

from inspect import getsource

import pytest
import sklearn.model_selection
from threadpoolctl import ThreadpoolController

import foldwise

sklearn.model_selection.GridSearchCV = foldwise.GridSearchCV
_LIBRARIES = ThreadpoolController()


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if _uses_grid_search(item)]


def _uses_grid_search(item):
    if not hasattr(item, "callspec"):
        return "GridSearchCV" in getsource(item.function)
    searches = [text for text in map(repr, item.callspec.params.values()) if "SearchCV" in text]
    return "GridSearchCV" in ("".join(searches) or getsource(item.function))


@pytest.fixture(autouse=True)
def _one_thread():
    """scikit-learn's settings give every core to problems too small to use them."""
    with _LIBRARIES.limit(limits=1):
        yield
