"""Something a run has to tell its user."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    """One statement, in both of the report's languages."""

    en: str
    es: str
    serious: bool = False  # belongs on the report's first screen

    def __str__(self) -> str:
        return self.en
