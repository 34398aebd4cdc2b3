"""What drives the selected model, and why it was the one selected."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from foldwise.evaluation.coefficients import CoefficientPath, coefficient_path, winner_coefficients
from foldwise.evaluation.complexity import Curve, complexity_curves, knn_warning
from foldwise.evaluation.dependence import Dependence, Regions, decision_regions, partial_dependence
from foldwise.evaluation.effects.held_out import plain_predictions
from foldwise.evaluation.effects.inference import PlainModel, plain_model
from foldwise.evaluation.importance import leading_columns, permutation_importance
from foldwise.evaluation.learning import Learning, learn
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.probes import MOST_CELLS_A_CALL, some_rows
from foldwise.evaluation.study import Study
from foldwise.features import telling_words
from foldwise.models.blend import Blend
from foldwise.rows import Rows
from foldwise.schemas.notice import Notice

_PLOTTED_TYPES = ("number", "boolean", "category", "date")
_LEAST_TEST_ROWS = 20
_DEPENDENCES = {"standard": 3, "full": 9}
# Rows that the model is asked to predict for the importances; the other probes take a share.
_BUDGET = (2000, 30_000)
_POOL = 5000
_SINGLE_MODEL_FACTOR = 3
_FULL_FACTOR = 8
_MEDIA_DIVISOR = 4


@dataclass(frozen=True)
class Explanation:
    plain: PlainModel
    curves: list[Curve]
    notices: list[Notice]  # about the search; the plain model has its own
    plain_predictions: tuple[np.ndarray, np.ndarray] | None = None  # positions, predictions
    importance: pd.DataFrame = field(default_factory=pd.DataFrame)
    on_test_rows: bool = False  # where the importances were measured
    dependence: list[Dependence] = field(default_factory=list)
    regions: Regions | None = None
    coefficients: pd.DataFrame = field(default_factory=pd.DataFrame)
    path: CoefficientPath | None = None
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
    learning: Learning | None = None

    @property
    def effects(self) -> pd.DataFrame:
        return self.plain.effects

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"importance": self.importance, "coefficients": self.coefficients}
        return {name: table for name, table in tables.items() if len(table)}


def explain(study: Study) -> Explanation:
    """Describes only: nothing found here changes the model."""
    split, selection = study.split, study.selection
    plain = plain_model(split)
    curves = complexity_curves(selection, split.metric.greater_is_better)
    found = Explanation(plain, curves, list(knn_warning(study)))
    if split.recipe.explain == "none":
        return found
    is_full = split.recipe.explain == "full"
    members = [entry for entry, _ in selection.members]
    return replace(
        _probed(study, found),
        plain_predictions=plain_predictions(split, plain),
        coefficients=winner_coefficients(study),
        path=coefficient_path(study, members + selection.leaders if is_full else members[:1]),
        words=_words(study),
        learning=learn(study) if is_full else None,
    )


def _budget(study: Study) -> int:
    split = study.split
    budget = int(np.clip(50 * np.sqrt(len(split.train)), *_BUDGET))
    if len(study.model.chains) == 1:
        budget *= _SINGLE_MODEL_FACTOR
    budget = min(budget, max(MOST_CELLS_A_CALL // split.train.X.shape[1], _BUDGET[0] // 2))
    if any(split.dataset.types[name] not in _PLOTTED_TYPES for name in split.train.X):
        budget //= _MEDIA_DIVISOR
    return budget * (_FULL_FACTOR if split.recipe.explain == "full" else 1)


def _probed(study: Study, found: Explanation) -> Explanation:
    split, predict, budget = study.split, study.model.predict, _budget(study)
    seed, types, n_classes = split.recipe.split.seed, split.dataset.types, split.target.n_classes
    on_test_rows = len(split.test) >= _LEAST_TEST_ROWS
    rows = split.test if on_test_rows else split.train
    table = some_rows(rows, min(budget // 4, _POOL), seed, by_class=n_classes > 0)
    columns = leading_columns(_sketch(study).predict, table, budget // 3, seed)
    metric = metric_named(None, split.target)
    importance = permutation_importance(predict, table, columns, metric, budget, seed)
    drivers = importance.loc[importance["importance"] > 0, "column"]
    plotted = [name for name in drivers if types[name] in _PLOTTED_TYPES][
        : _DEPENDENCES[split.recipe.explain]
    ]
    typical = some_rows(split.train, _BUDGET[0], seed)
    numbers = [name for name in importance["column"] if types[name] == "number"]
    return replace(
        found,
        importance=importance,
        on_test_rows=on_test_rows,
        dependence=partial_dependence(predict, typical, plotted, budget // 4),
        regions=_regions(study, typical, numbers) if n_classes else None,
    )


def _sketch(study: Study) -> Blend:
    """One fit of each member, where the model has one for each fold: enough to screen columns."""
    model, weights = study.model, [weight for _, weight in study.selection.members]
    last = np.searchsorted(np.cumsum(model.weights), np.cumsum(weights) - 1e-9)
    return replace(model, chains=[model.chains[i] for i in last], weights=weights)


def _regions(study: Study, typical: Rows, numbers: list[str]) -> Regions | None:
    def classify(X: pd.DataFrame, offset: np.ndarray | None) -> np.ndarray:
        return study.decision.classes(study.model.predict(X, offset))

    varied = [name for name in numbers if typical.X[name].nunique() > 2][:2]
    return decision_regions(classify, typical, varied) if len(varied) == 2 else None


def _words(study: Study) -> pd.DataFrame:
    split = study.split
    if all(split.dataset.types[name] != "text" for name in split.train.X):
        return pd.DataFrame()
    return telling_words(split.train.X, split.train.y, split.dataset.types, split.target)
