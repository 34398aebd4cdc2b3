"""Words and numbers as the report writes them."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foldwise.report.glossary import METRICS, PLACEHOLDERS, SPANISH, TITLES
from foldwise.schemas.notice import Notice

DASH = "–"
# Neither a comma nor a point, which mean opposite things in English and Spanish.
_THOUSANDS = "\N{NARROW NO-BREAK SPACE}"


@dataclass(frozen=True)
class Voice:
    """Picks the report's language: `say("Rows", "Filas")`."""

    language: str

    def __call__(self, en: str, es: str) -> str:
        return es if self.language == "es" else en

    def notice(self, notice: Notice) -> str:
        return self(notice.en, notice.es)

    def metric(self, name: str) -> str:
        return self(*METRICS[name])

    def metric_within(self, name: str) -> str:
        """As it is written inside a sentence: only names and acronyms keep their capital."""
        words = self.metric(name)
        is_proper = words.startswith(("Poisson", "Brier", "Matthews")) or not words[1].islower()
        return words if is_proper else words[0].lower() + words[1:]

    @property
    def undefined(self) -> str:
        return self("undefined", "no definida")

    def term(self, name: str) -> str:
        """A word that another stage chose; one that the glossary lacks is shown as it is."""
        words = name.replace("_", " ")
        return self(words, SPANISH.get(words, words))

    def heading(self, name: str) -> str:
        words = self.term(name)
        return words[:1].upper() + words[1:]

    def title(self, table: str) -> str:
        return self(*TITLES[table]) if table in TITLES else self.heading(table)

    def cell(self, value: Any) -> str:
        if isinstance(value, Notice):
            return self.notice(value)
        if pd.api.types.is_bool(value):
            return self("yes", "sí") if value else "no"
        if isinstance(value, Integral):
            return whole(int(value))
        if isinstance(value, Real):
            return "" if math.isnan(value) else _exact_or_rounded(float(value))
        text = "" if value is None or value is pd.NA or value is pd.NaT else str(value)
        return self(text, PLACEHOLDERS.get(text, text))


def _exact_or_rounded(value: float) -> str:
    return whole(value) if value.is_integer() and abs(value) < 1e10 else number(value)


def whole(value: float) -> str:
    return f"{value:,.0f}".replace(",", _THOUSANDS if abs(value) >= 10_000 else "").replace(
        "-", "−"
    )


def number(value: float, digits: int = 3) -> str:
    """This many significant digits, and every digit before the point."""
    if not math.isfinite(value):
        return DASH if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    if decimals > 7 or abs(value) >= 1e10:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return whole(value) if decimals <= 0 else f"{value:.{decimals}f}".replace("-", "−")


def alike(values: ArrayLike) -> list[str]:
    """Rounded to the place of the largest one's third digit, so that a column of them aligns."""
    values = np.asarray(values, float)
    largest = np.abs(values).max()
    if not 1e-4 <= largest < 1e9:
        return [number(value) for value in values]
    decimals = 2 - math.floor(math.log10(largest))
    if decimals <= 0:
        return [whole(round(value)) for value in values]
    return [f"{value:z.{decimals}f}".replace("-", "−") for value in values]


def percent(share: float) -> str:
    if math.isnan(share):
        return DASH
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    is_near_an_end = 0 < abs(share) < 0.0995 or 0.99 < share < 1
    return f"{share:.{int(is_near_an_end)}%}".replace("-", "−")


def ratio(value: float) -> str:
    """With digits enough to tell it from 1, as a ratio per euro or per gram needs."""
    if not 0.5 < value < 2 or value == 1:
        return number(value, 4 if 1 <= value < 10 else 3)
    return f"{value:.{np.clip(1 - math.floor(math.log10(abs(value - 1))), 3, 8)}f}"


def p_value(value: float) -> str:
    return DASH if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def span(low: float, high: float) -> str:
    return DASH if math.isnan(low) else f"[{number(low)},\N{NO-BREAK SPACE}{number(high)}]"


def settings(params: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
