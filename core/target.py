"""What is being predicted."""

from dataclasses import dataclass

from foldwise.schemas.section import Label
from foldwise.schemas.target import Kind


@dataclass(frozen=True)
class Target:
    """The target column and its kind.

    Inside the library a class is its position in `classes`. A prediction is one mean per row,
    in original units, or one row of probabilities with a column for every class.
    """

    column: str
    kind: Kind
    reason: str = ""
    classes: tuple[Label, ...] = ()
    positive: int = 1  # position of the positive class of a binary target
    exposure: str | None = None

    @property
    def n_classes(self) -> int:
        """Zero for a numeric target."""
        return len(self.classes)
