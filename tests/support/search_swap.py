"""A pytest plugin that puts our GridSearchCV under the tests that ship inside scikit-learn."""

from inspect import getsource

import sklearn.model_selection

import foldwise

sklearn.model_selection.GridSearchCV = foldwise.GridSearchCV


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if _uses_grid_search(item)]


def _uses_grid_search(item):
    if not hasattr(item, "callspec"):
        return "GridSearchCV" in getsource(item.function)
    searches = [text for text in map(repr, item.callspec.params.values()) if "SearchCV" in text]
    return "GridSearchCV" in ("".join(searches) or getsource(item.function))
