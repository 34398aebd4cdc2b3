"""One fit of the plain model, made in an orthonormal basis and stated in the user's terms."""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.evaluation.effects import remarks
from foldwise.evaluation.effects.basis import Basis, find_basis
from foldwise.evaluation.effects.likelihoods import (
    Cumulative,
    Likelihood,
    Logit,
    Normal,
    Poisson,
    invert,
)
from foldwise.evaluation.effects.terms import Design
from foldwise.schemas.notice import Notice
from foldwise.target import Target

# Separation sends a term's variance towards infinity, far beyond what its column explains.
_SEPARATED_INFLATION = 1e5


@dataclass(frozen=True)
class Fit:
    """An estimate is NaN where `reasons` gives a reason."""

    target: Target
    likelihood: Likelihood
    basis: Basis
    classes: np.ndarray  # those that occur, the reference first
    point: np.ndarray
    to_terms: np.ndarray  # maps `point` to the estimates
    inverse_information: np.ndarray
    dispersion: float
    deviances: list[float]
    reasons: list[Notice | None]

    @property
    def rank(self) -> int:
        return len(self.point)

    @property
    def estimates(self) -> np.ndarray:
        is_estimated = [reason is None for reason in self.reasons]
        return np.where(is_estimated, self.to_terms @ self.point, np.nan)

    def scores(self, rows: Design) -> np.ndarray:
        return self.likelihood.scores(self.point, _in_basis(rows, self.basis, self.classes))

    def predict(self, X: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        found = self.likelihood.predict(self.point, self.basis.project(X), offset)
        return found @ np.eye(self.target.n_classes)[self.classes] if len(self.classes) else found


def fit_plain(rows: Design, target: Target, near: Fit | None = None) -> Fit:
    """`near` is a fit to much the same rows, to start from."""
    basis, classes, likelihood = find_basis(rows.X), _classes(rows, target), _likelihood(target)
    rows = _in_basis(rows, basis, classes)
    start = near.point if near and not any(near.reasons) and basis.kept.all() else None
    solution = likelihood.solve(rows, start)
    point, to_terms = solution.point, _to_terms(basis, target, len(classes))
    known = solution.information
    information = likelihood.information(point, rows) if known is None else known
    inverse = invert(information, np.eye(len(point)))
    reasons = _reasons(basis, target, len(classes))
    separated = _separated(to_terms, inverse, rows, target)
    for position in separated:
        reasons[position] = remarks.SEPARATION
    if not solution.converged and not len(separated):
        reasons = [reason or remarks.NOT_CONVERGED for reason in reasons]
    mean = likelihood.predict(point, rows.X, rows.offset)
    dispersion = _pearson(rows, mean, target) / max(len(rows) - len(point), 1)
    return Fit(
        target,
        likelihood,
        basis,
        classes,
        point,
        to_terms,
        inverse,
        dispersion,
        solution.deviances,
        reasons,
    )


def _pearson(rows: Design, mean: np.ndarray, target: Target) -> float:
    if target.n_classes:
        return np.nan
    return float(rows.weight @ ((rows.y - mean) ** 2 / (mean if target.kind == "count" else 1)))


def _likelihood(target: Target) -> Likelihood:
    kinds: dict[str, type[Likelihood]] = {
        "regression": Normal,
        "count": Poisson,
        "ordinal": Cumulative,
    }
    return kinds.get(target.kind, Logit)()


def _classes(rows: Design, target: Target) -> np.ndarray:
    if target.kind == "binary":
        return np.array([1 - target.positive, target.positive])
    return np.unique(rows.y) if target.n_classes else np.array([], int)


def _in_basis(rows: Design, basis: Basis, classes: np.ndarray) -> Design:
    y = rows.y
    if len(classes):
        y = np.bincount(classes, np.arange(len(classes))).astype(int)[y]
    return replace(rows, X=basis.project(rows.X), y=y)


def _shape(target: Target, n_classes: int) -> tuple[int, int]:
    """The number of equations, and of constants in each."""
    return {"multiclass": (n_classes - 1, 1), "ordinal": (1, n_classes - 1)}.get(
        target.kind, (1, 1)
    )


def _to_terms(basis: Basis, target: Target, n_classes: int) -> np.ndarray:
    equations, constants = _shape(target, n_classes)
    # Centring moved the intercept; cuts enter the predictor with the opposite sign.
    moved = basis.centre @ basis.rotation * (1 if target.kind == "ordinal" else -1)
    one = np.block(
        [
            [np.eye(constants), np.tile(moved, (constants, 1))],
            [np.zeros((len(basis.centre), constants)), basis.rotation],
        ]
    )
    return np.kron(np.eye(equations), one)


def _reasons(basis: Basis, target: Target, n_classes: int) -> list[Notice | None]:
    equations, constants = _shape(target, n_classes)
    slopes = [
        None if kept else remarks.CONSTANT if constant else remarks.COLLINEAR
        for kept, constant in zip(basis.kept, basis.constant, strict=True)
    ]
    return [*[None] * constants, *slopes] * equations


def _separated(
    to_terms: np.ndarray, inverse: np.ndarray, rows: Design, target: Target
) -> np.ndarray:
    """Positions of terms. The information on an ordinary one is near the number of events."""
    if target.kind == "regression":
        return np.array([], int)
    events = np.bincount(rows.y).min() if target.n_classes else rows.y.sum()
    ordinary = (to_terms**2).sum(axis=1) / events
    variances = ((to_terms @ inverse) * to_terms).sum(axis=1)
    return np.flatnonzero(variances > _SEPARATED_INFLATION * ordinary)
