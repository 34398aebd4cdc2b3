"""Bootstrap intervals that respect groups and time."""

import numpy as np
from scipy.special import ndtr, stdtrit

from foldwise.evaluation.sample import Resamples

LEVEL = 0.95
_MOST_UNITS = 1000
_LEAST_UNITS = 3
_LEAST_RUNS = 6


def draw_resamples(
    cluster: np.ndarray, seed: int, *, in_time_order: bool = False, draws: int = 1000
) -> Resamples:
    """The first resample is the sample itself. Rows with one code in `cluster` stay together.

    Pooling independent units at random into a fixed number of larger ones leaves the spread of
    a metric as it was, and makes the cost of the draws independent of the table's size.
    """
    rng = np.random.default_rng(seed)
    n_clusters = int(cluster.max()) + 1
    if in_time_order and n_clusters >= _LEAST_UNITS:
        # Errors of neighbouring times are alike, so they are drawn in runs.
        runs = int(np.clip(np.sqrt(n_clusters), min(n_clusters, _LEAST_RUNS), _MOST_UNITS))
        unit = cluster * runs // n_clusters
    elif in_time_order:  # one or two times show only how their own rows vary
        unit = rng.permutation(len(cluster)) % _MOST_UNITS
    else:
        unit = (rng.permutation(n_clusters) % _MOST_UNITS)[cluster]
    n_units = int(unit.max()) + 1
    drawn = rng.integers(n_units, size=(draws + 1, n_units))
    drawn[0] = np.arange(n_units)
    drawn += n_units * np.arange(draws + 1)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return Resamples(unit, counts.astype(float))


def interval(value: float, resampled: np.ndarray, n_units: int) -> tuple[float, float]:
    """Percentiles, adjusted for skew (as in BCa) and widened for few units (as in Student's t).

    NaN where the resamples cannot tell: too few units, or no spread at all.
    """
    shifts = resampled[1:] - resampled[0]
    shifts = shifts[np.isfinite(shifts)]
    if n_units < _LEAST_UNITS or len(shifts) < len(resampled) / 2 or _is_flat(shifts, value):
        return np.nan, np.nan
    skew = np.mean(((shifts - shifts.mean()) / shifts.std()) ** 3)
    acceleration = np.clip(skew / 6, -0.1, 0.1)
    reach = np.sqrt(n_units / (n_units - 1)) * stdtrit(n_units - 1, (1 + LEVEL) / 2)
    z = acceleration + np.array([-reach, reach])
    low, high = value + np.quantile(shifts, ndtr(acceleration + z / (1 - acceleration * z)))
    return float(low), float(high)


def flawless_interval(n_units: int) -> tuple[float, float]:
    """For a share of 1, which no resample varies: the exact binomial (Clopper–Pearson) one."""
    return ((1 - LEVEL) / 2) ** (1 / n_units), 1.0


def _is_flat(shifts: np.ndarray, value: float) -> bool:
    return bool(np.ptp(shifts) <= 1e-12 * abs(value))
