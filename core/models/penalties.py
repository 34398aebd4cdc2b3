"""Default penalty grids, taken from the scale of the prepared data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.models.features import bendable_columns
from foldwise.rows import Rows
from foldwise.search.matrices import column_moments


@dataclass(frozen=True)
class Scale:
    """All per unit of weight, so that a sample stands for the table."""

    eigenvalue: float  # the mean non-zero eigenvalue of the features' covariance
    slope: float  # the smallest L1 penalty that leaves every coefficient at zero
    level: float  # the target's mean
    weight: float  # of all the rows
    width: int
    numeric: int  # features with more than two values

    @classmethod
    def of(cls, sample: Rows, rows: int, n_classes: int) -> Self:
        weight = np.ones(len(sample)) if sample.weight is None else sample.weight
        y = np.eye(n_classes)[sample.y] if n_classes else sample.y[:, None]
        if sample.offset is not None:
            y, weight = y / np.exp(sample.offset)[:, None], weight * np.exp(sample.offset)
        level = np.average(y, axis=0, weights=weight)
        slopes = sample.X.T @ ((y - level) * weight[:, None]) / weight.sum()
        variances = column_moments(sample.X, weight)[1] ** 2
        return cls(
            eigenvalue=float(variances.sum() / min(rows, len(variances))) or 1.0,
            slope=float(np.abs(slopes).max()) or 1.0,
            level=float(np.abs(level).mean()) or 1.0,
            weight=float(weight.mean() * rows),
            width=len(variances),
            numeric=len(bendable_columns(sample.X)),
        )


def decades(centre: float, below: float, above: float, per_decade: int = 4) -> list[float]:
    """Round values on a log scale around `centre`, the same ones for similar tables."""
    middle = np.log10(centre) * per_decade
    steps = np.arange(
        np.floor(middle - below * per_decade), np.ceil(middle + above * per_decade) + 1
    )
    return [float(f"{10 ** (step / per_decade):.3g}") for step in steps]
