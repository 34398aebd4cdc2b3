"""The default portfolio: what is tried when a recipe names no models.

Every rule is a count that follows from the table's size, its column types and a first round of
cross-validation. None depends on the clock, so one seed gives one result.
"""

from collections.abc import Iterator

from foldwise.evaluation.study import Split
from foldwise.models import Plan
from foldwise.training.board import Board
from foldwise.training.sizing import prepared_width

_PLAIN = {"regression": "ridge", "count": "poisson", "ordinal": "ordinal"}
_SHARES_OF_TREES = (0.1, 0.2, 0.35, 0.6, 1.0)
_PILOT_RATE = 0.1


class Portfolio:
    def __init__(self, split: Split) -> None:
        self.split, self.target, self.effort = split, split.target, split.recipe.effort
        self.rows = len(split.folds[-1][0])
        self.width = prepared_width(split.dataset)
        self.has_text = any(split.dataset.types[name] == "text" for name in split.dataset.features)

    def rounds(self, board: Board) -> Iterator[list[Plan]]:
        yield list(self._opening())

    def _opening(self) -> Iterator[Plan]:
        yield Plan(_PLAIN.get(self.target.kind, "logistic"))
        if self.has_text:
            return
        yield Plan("spline")
        yield Plan("kernel", {"nu": 0.5})
        yield Plan("boosting", {"num_leaves": 8, "learning_rate": 0.1, "n_estimators": _sizes(300)})


def _sizes(most: int) -> list[int]:
    return sorted({max(1, round(most * share)) for share in _SHARES_OF_TREES})
