"""Rows that move a least-squares fit most."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.steps.columns import Columns
from foldwise.steps.design import Design
from foldwise.steps.outliers.rule import RowRule
from foldwise.steps.sampling import runs

_MOST_TERMS = 300
_CELLS_AT_ONCE = 4_000_000
_MOST_CLASSES = 32


class Cook(RowRule):
    """Rows whose Cook's distance exceeds `threshold` / n."""

    def __init__(self, threshold: float = 4.0) -> None:
        self.threshold = threshold

    def outlying(self, columns: Columns, names: list[str], y: Any) -> np.ndarray:
        return influence(columns, y)[0] > self.threshold / len(columns)


def influence(columns: Columns, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's Cook's distance and leverage in the regression of y on numbers and categories.

    Classes are regressed as indicators and their distances averaged. Where the terms outnumber
    half the rows, those most correlated with the target are used.
    """
    design, Y = Design(columns), _responses(y)
    terms = _terms(design, columns, Y)
    gram, cross = np.zeros((len(terms) + 1,) * 2), np.zeros((len(terms) + 1, Y.shape[1]))
    for rows, X in _chunks(design, columns, terms):
        gram += X.T @ X
        cross += X.T @ Y[rows]
    spread, axes = np.linalg.eigh(gram)
    kept = spread > 1e-10 * spread[-1]
    whiten = axes[:, kept] / np.sqrt(spread[kept])
    leverage, squares = np.empty(len(Y)), np.empty(Y.shape)
    for rows, X in _chunks(design, columns, terms):
        basis = X @ whiten
        leverage[rows] = np.einsum("ij,ij->i", basis, basis)
        squares[rows] = (Y[rows] - basis @ (whiten.T @ cross)) ** 2
    variance = squares.sum(0) / max(len(Y) - kept.sum(), 1)
    # A row alone in its level, and any row of a perfect fit, has no residual to judge it by.
    variance[variance <= 1e-20 * Y.var(0)] = np.inf
    free = np.where(leverage < 1 - 1e-8, 1 - leverage, np.inf)
    return (squares / variance).mean(1) * leverage / free**2 / kept.sum(), leverage


def _responses(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind == "f":
        return (y - y.mean())[:, None]
    Y = y[:, None] == np.argsort(-np.bincount(y), kind="stable")[:_MOST_CLASSES]
    return Y - Y.mean(0)


def _terms(design: Design, columns: Columns, Y: np.ndarray) -> np.ndarray:
    terms, most = np.arange(design.width), min(_MOST_TERMS, len(Y) // 2)
    if design.width <= most:
        return terms
    cross, squares = np.zeros((design.width, Y.shape[1])), np.full(design.width, 1e-12)
    for rows, X in _chunks(design, columns, terms):
        cross += X[:, 1:].T @ Y[rows]
        squares += np.einsum("ij,ij->j", X, X)[1:]
    return np.sort(np.argsort(-(cross**2).sum(1) / squares, kind="stable")[:most])


def _chunks(
    design: Design, columns: Columns, terms: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of rows with their terms, after a column of ones."""
    for rows in runs(np.arange(len(columns)), _CELLS_AT_ONCE // (design.width + 1)):
        X = np.ones((len(rows), len(terms) + 1), order="F")
        X[:, 1:] = design.filled(columns.take(rows))[:, terms]
        yield rows, X
