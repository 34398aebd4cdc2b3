"""The default portfolio: what is tried when a recipe names no models.

Every rule is a count that follows from the table's size, its column types and a short pilot of
boosting. None depends on the clock, so one seed gives one result.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from scipy.stats import skew

from foldwise.evaluation.study import Split
from foldwise.models import Plan
from foldwise.training import boosters
from foldwise.training.board import Board
from foldwise.training.boosters import Booster
from foldwise.training.sizing import prepared_width

_PLAIN = {"regression": "ridge", "count": "poisson", "ordinal": "ordinal"}
_PILOT_TREES = [10, 20, 35, 60, 100]
_SHARES_OF_TREES = (0.15, 0.3, 0.5, 0.75, 1.0)
# Cells (rows x columns x trees a round) that get the full number of boosting rounds.
_FULL_BOOSTING_CELLS = 4_000_000
_COLUMNS_FOR_COARSE_BINS = 500
# What the pilot's last forty trees gain: the signal is spent, strong or very strong.
_SPENT, _STRONG, _VERY_STRONG = 0.004, 0.02, 0.06


class Portfolio:
    def __init__(self, split: Split) -> None:
        self.split, self.target = split, split.target
        self.quick, self.thorough = (split.recipe.effort == e for e in ("quick", "thorough"))
        self.rows = len(split.folds[-1][0])
        self.width = prepared_width(split.dataset)
        self.outputs = self.target.n_classes if self.target.n_classes > 2 else 1
        types = {split.dataset.types[name] for name in split.dataset.features}
        self.has_text = "text" in types
        self.only_text = types == {"text"}
        self.has_media = bool(types & {"image", "audio", "video"})
        # As trees see them: one for a category, many for a text or a picture.
        self.columns = self.width if self.has_media or self.has_text else split.train.X.shape[1]
        y = split.train.y
        self.skewed = not self.target.n_classes and y.min() >= 0 and skew(y) > 0.5

    def rounds(self, board: Board) -> Iterator[list[Plan]]:
        """The second round is planned once the board holds the first."""
        pilot = self._boosting(boosters.PILOT, _PILOT_TREES, boosters.PILOT.rate)
        # On words alone, or with many classes, trees cost far more than they add.
        boosts = self.thorough or not (self.only_text or (self.has_text and self.outputs > 20))
        yield [*self._linear(), *([pilot] if boosts else []), *self._distances()]
        trial = [r for r in board.results if r.entry.model == "boosting"][: len(_PILOT_TREES)]
        losses = [board.loss(result) for result in trial if not result.entry.error]
        if len(losses) == len(_PILOT_TREES):
            best = _PILOT_TREES[losses.index(min(losses))]
            yield list(self._follow_up(best, (losses[-2] - losses[-1]) / (abs(losses[-2]) or 1)))

    def _linear(self) -> Iterator[Plan]:
        plain = _PLAIN.get(self.target.kind, "logistic")
        if self.has_text and plain == "logistic":  # rows of TF-IDF have unit length
            yield Plan(plain, {"C": [1, 10, 100, 1000]})
        else:
            yield Plan(plain, self._many_coefficients(self.width) if plain == "logistic" else {})
        if self.target.kind == "regression" and not self.has_text and self.width > self.rows / 4:
            yield Plan("lasso")

    def _distances(self) -> Iterator[Plan]:
        if self.quick or self.has_text or self.width > 2_000:
            return
        if self.rows <= 1_500 and self.split.train.weight is None:
            yield Plan("knn")
        size = {"n_components": 1_500} if self.thorough else {}
        if self.rows <= (100_000 if self.thorough else 10_000 if self.target.n_classes else 40_000):
            scale = {} if self.has_media or self.rows > 5_000 else {"scale": "power"}
            yield Plan("kernel", {"nu": 1.5 if self.has_media else 0.5, **size}, scale)
        if self.thorough and self.rows <= 100_000:
            yield Plan("kernel", {"nu": 1.5, **size}, {"target": self._targets()}, seed=1)

    def _follow_up(self, best_trees: int, late_gain: float) -> Iterator[Plan]:
        spent = best_trees < _PILOT_TREES[-1] or late_gain < _SPENT
        if self.quick:
            yield from [] if spent else [self._scheduled(boosters.QUICK, 1)]
            return
        if (late_gain < _STRONG or self.rows <= 5_000 or self.thorough) and self._splines_fit():
            grid = self._many_coefficients(self.width + 5 * len(self.split.dataset.features))
            yield Plan("spline", grid, {"target": self._targets()} if self.thorough else {})
        if spent or self.thorough:
            yield from self._gentle_boosting(best_trees / _PILOT_TREES[-1])
        if not spent:
            yield from self._long_boosting(late_gain)
        if self.rows <= 8_000 and (self.thorough or (not spent and self.target.n_classes)):
            trees = {"n_estimators": 150 if self.thorough else 60, "min_samples_leaf": 1}
            yield Plan("forest", {"extra_trees": True, "max_features": 0.4, **trees})

    def _gentle_boosting(self, length: float) -> Iterator[Plan]:
        if self.outputs == 1 or self.thorough:
            yield self._scheduled(boosters.RANDOM_SPLITS, length)
            yield self._scheduled(boosters.BAGGED, length)
        else:  # a tree for each class in every round: half the rounds, at twice the step
            yield self._scheduled(replace(boosters.RANDOM_SPLITS, rate=0.08), length / 2)

    def _long_boosting(self, late_gain: float) -> Iterator[Plan]:
        length = (1.0 if late_gain > _STRONG else 0.4) / min(self.outputs, 2)
        cheap = self.outputs == 1
        for booster, wanted in [
            (boosters.BALANCED, True),
            (boosters.FINE_BINS, True),
            (boosters.LONG, cheap),
            (boosters.SHALLOW, cheap and self.rows <= 8_000),
            (boosters.BY_LEVEL, cheap and late_gain > _VERY_STRONG),
        ]:
            if wanted or self.thorough:
                yield self._scheduled(booster, length)

    def _scheduled(self, booster: Booster, length: float) -> Plan:
        """Fewer, longer steps on a big table; more and shorter ones when thorough."""
        # Each column's histogram costs about as much as 2,000 rows.
        cells = (self.rows + 2_000) * self.columns * self.outputs
        share = max(min(1, _FULL_BOOSTING_CELLS / cells), 0.1) * (2.5 if self.thorough else 1)
        sizes = {max(1, round(booster.trees * length * share * part)) for part in _SHARES_OF_TREES}
        return self._boosting(booster, sorted(sizes), round(min(booster.rate / share**0.6, 0.2), 3))

    def _boosting(self, booster: Booster, sizes: list[int], rate: float) -> Plan:
        grid = {"n_estimators": sizes, "learning_rate": rate, **booster.params}
        grid["min_child_samples"] *= max(1, self.rows // 30_000)
        if self.columns > _COLUMNS_FOR_COARSE_BINS:
            grid["max_bin"] = 31
        if self.target.kind == "ordinal" and self.split.metric.name == "log_loss":
            grid["objective"] = "multiclass"
        elif booster.loss == "relative" and self.skewed:
            grid |= {"objective": "poisson", "poisson_max_delta_step": 0.3}
        elif booster.loss == "squared" and self.target.kind == "count" and not self.target.exposure:
            grid["objective"] = "regression"
        return Plan("boosting", grid, {"encode": booster.encode})

    def _splines_fit(self) -> bool:
        kinds = [self.split.dataset.types[name] for name in self.split.dataset.features]
        curves = kinds.count("number") + 3 * kinds.count("date")
        cells = self.rows * (self.width + 5 * curves) * self.outputs
        return 0 < curves <= 200 and cells <= 3e7 and not (self.has_text or self.has_media)

    def _many_coefficients(self, width: int) -> dict[str, Any]:
        """A short grid and a gradient method, where Newton's would take most of the run."""
        if self.target.n_classes and width * self.outputs > 300:
            return {"C": [0.01, 0.1, 1, 10], "solver": "newton-cg", "tol": 1e-3}
        return {}

    def _targets(self) -> list[str]:
        return ["none", "log"] if self.skewed else ["none"]
