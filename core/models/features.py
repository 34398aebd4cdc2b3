"""What the models that add curved terms to a prepared matrix share."""

from typing import Any

import numpy as np
from scipy import sparse

from foldwise.search.matrices import dense


def bendable_columns(X: Any) -> np.ndarray:
    """Features with more than two values. In a sparse matrix, only the mostly filled ones."""
    columns = np.arange(X.shape[1])
    if sparse.issparse(X):
        columns = columns[np.bincount(X.tocsr().indices, minlength=X.shape[1]) > X.shape[0] / 2]
        X = take_columns(X, columns)
    return columns[((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)]


def take_columns(X: Any, columns: np.ndarray) -> np.ndarray:
    return dense(X[:, columns])


def append_columns(X: Any, added: np.ndarray) -> Any:
    return sparse.hstack([X, added], format="csr") if sparse.issparse(X) else np.hstack([X, added])
