"""The last built-in step: scales the encoded blocks straight into the model's matrix."""

from copy import copy
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.steps.columns import Block, Blocks, is_category, is_indicator, observed
from foldwise.steps.scaling.affine import Scaler
from foldwise.steps.step import Rank, Transformer

_WIDEST_MADE_DENSE = 256
_MOST_DENSE_CELLS = 50_000_000
_SPARSE_DENSITY = 0.25
_BELOW_ANY_VALUE = -1e30

Scaled = tuple[Block, dict[int, Scaler]]


class Scale(Transformer):
    """Scales numeric features by `method`, or by their column's own in `columns`.

    Indicators and sparse blocks are left alone. The result is an array; a CSR matrix if it is
    wide and mostly zero; or a DataFrame if it has categories for LightGBM to split natively.
    """

    rank = Rank.SCALE

    def __init__(
        self,
        method: Scaler | None = None,
        columns: dict[str, Scaler | None] | None = None,
        gaps: bool = False,
    ) -> None:
        self.method = method
        self.columns = columns
        self.gaps = gaps

    def fit_transform(self, X: Blocks, y: Any = None, sample_weight: Any = None) -> Any:
        self.features_ = [(block.column, block.names) for block in X.blocks]
        self.scalers_ = [self._fit_block(block) for block in X.blocks]
        self.sparse_ = _is_better_sparse(X)
        return self.transform(X)

    def _fit_block(self, block: Block) -> dict[int, Scaler]:
        own = self.columns or {}
        method = own.get(block.column, self.method)
        if method is None or not block.scaled or not _is_dense_numbers(block):
            return {}
        # Scaled by the noise of cross-fitting, a rare level's code would be far out of range.
        matrix = block.as_new() if block.as_new else block.values
        scalers = {}
        for place in range(len(block.names)):
            values = matrix[:, place]
            values = observed(values) if self.gaps else values
            if len(values) and (block.column in own or not is_indicator(values)):
                scalers[place] = copy(method).fit(values)
        return scalers

    def transform(self, X: Blocks) -> Any:
        parts = list(zip(X.blocks, self.scalers_, strict=True))
        if self.sparse_:
            return _sparse_matrix(parts, len(X))
        if any(is_category(block.values) for block in X.blocks):
            return _frame(parts, len(X))
        return _dense_matrix(parts, len(X))

    def scalers(self) -> list[Scaler | None]:
        """One for each output feature."""
        pairs = zip(self.features_, self.scalers_, strict=True)
        return [scalers.get(place) for (_, names), scalers in pairs for place in range(len(names))]

    @property
    def keeps_span(self) -> bool:
        return all(scaler.units() for scalers in self.scalers_ for scaler in scalers.values())

    def learned(self) -> dict[str, pd.DataFrame]:
        rows = [
            {"feature": names[place], "method": type(scaler).__name__.lower(), **scaler.learned()}
            for (_, names), scalers in zip(self.features_, self.scalers_, strict=True)
            for place, scaler in scalers.items()
        ]
        return {"scaling": pd.DataFrame(rows)} if rows else {}


def _is_dense_numbers(block: Block) -> bool:
    return isinstance(block.values, np.ndarray) and block.values.dtype != bool


def _is_better_sparse(X: Blocks) -> bool:
    if sum(len(b.names) for b in X.blocks if sparse.issparse(b.values)) > _WIDEST_MADE_DENSE:
        return True
    cells = len(X) * sum(len(block.names) for block in X.blocks)
    return cells > _MOST_DENSE_CELLS and sum(map(_stored, X.blocks)) < _SPARSE_DENSITY * cells


def _stored(block: Block) -> int:
    if sparse.issparse(block.values):
        return block.values.nnz
    return int(block.values.sum()) if block.values.dtype == bool else block.values.size


def _dense_matrix(parts: list[Scaled], n_rows: int) -> np.ndarray:
    matrix = np.empty((n_rows, sum(len(block.names) for block, _ in parts)), order="F")
    start = 0
    for block, scalers in parts:
        width = len(block.names)
        if len(scalers) < width:
            matrix[:, start : start + width] = _as_array(block.values)
        for place, scaler in scalers.items():
            scaler.write(block.values[:, place], matrix[:, start + place])
        start += width
    return matrix


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    return values.codes[:, None] if is_category(values) else values.toarray()


def _sparse_matrix(parts: list[Scaled], n_rows: int) -> sparse.csr_matrix:
    pieces = []
    for dense, run in groupby(parts, lambda p: _is_dense_numbers(p[0]) or is_category(p[0].values)):
        if dense:
            # Forests take no NaN in a sparse matrix, but can split a far value off just as well.
            matrix = np.nan_to_num(_dense_matrix(list(run), n_rows), False, nan=_BELOW_ANY_VALUE)
            pieces.append(sparse.csr_matrix(matrix))
        else:
            pieces += [sparse.csr_matrix(block.values, dtype=float) for block, _ in run]
    return sparse.hstack(pieces, format="csr")


def _frame(parts: list[Scaled], n_rows: int) -> pd.DataFrame:
    """Its columns are numbered, as LightGBM refuses many signs in a name."""
    features: list[Any] = []
    for block, scalers in parts:
        if is_category(block.values):
            features.append(block.values)
        elif not scalers and _is_dense_numbers(block):
            features.extend(block.values.T)
        else:
            features.extend(_dense_matrix([(block, scalers)], n_rows).T)
    return pd.DataFrame(dict(enumerate(features)), index=pd.RangeIndex(n_rows), copy=False)
