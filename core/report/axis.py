"""Chart axes with round ticks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_STEPS = (1, 2, 5, 10)
_MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    label: str
    low: float  # of the logarithm, where `log`
    high: float
    ticks: list[tuple[float, str]]
    log: bool = False

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis each value lies, from 0 to 1."""
        values = np.asarray(values, float)
        return ((np.log10(values) if self.log else values) - self.low) / (self.high - self.low)


def linear_axis(
    label: str, *values: ArrayLike, margin: float = 0.04, least_step: float = 0
) -> Axis:
    low, high = _extent(values, margin)
    rough = max((high - low) / _MOST_TICKS, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in _STEPS if factor * power >= rough)
    places = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
    return Axis(label, low, high, [(place, _tick_text(place, step)) for place in places])


def parameter_axis(label: str, values: ArrayLike) -> Axis:
    """Logarithmic where the values span orders of magnitude, as penalties do."""
    values = np.asarray(values, float)
    if values.min() <= 0 or values.max() < 50 * values.min():
        return linear_axis(label, values, least_step=float((values % 1 == 0).all()))
    low, high = _extent((np.log10(values),), 0.04)
    powers = range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low) / _MOST_TICKS))
    return Axis(label, low, high, [(10.0**power, f"{10.0**power:g}") for power in powers], log=True)


def share_axis(label: str) -> Axis:
    return linear_axis(label, [0, 1], margin=0.01)


def date_axis(label: str, dates: np.ndarray) -> Axis:
    """Positions are seconds since 1970."""
    seconds = dates.astype("datetime64[s]").astype(float)
    low, high = _extent((seconds,), 0.04)
    places = low + (high - low) * np.array([0.12, 0.5, 0.88])
    unit = "D" if high - low > 3 * 86_400 else "m"
    texts = places.astype("datetime64[s]").astype(f"datetime64[{unit}]").astype(str)
    return Axis(label, low, high, list(zip(places, np.char.replace(texts, "T", " "), strict=True)))


def _extent(groups: tuple[ArrayLike, ...], margin: float) -> tuple[float, float]:
    values = np.concatenate([np.ravel(np.asarray(group, float)) for group in groups])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    is_flat = high - low <= 1e-12 * abs(high)
    room = (abs(high) / 10 or 1.0) if is_flat else margin * (high - low)
    return float(low - room), float(high + room)


def _tick_text(value: float, step: float) -> str:
    if value == 0:
        return "0"
    if not 1e-5 < step < 1e9:
        return f"{value:.7g}".replace("-", "−")
    unit, suffix = (1e6, "M") if step >= 5e5 else (1e3, "k") if step >= 5e3 else (1, "")
    decimals = max(0, -math.floor(math.log10(step / unit) + 1e-9))
    return f"{value / unit:.{decimals}f}{suffix}".replace("-", "−")
