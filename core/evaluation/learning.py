"""Whether more data or a richer model would help, found by refitting the winner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.clusters import clusters
from foldwise.evaluation.evaluate import judged
from foldwise.evaluation.probes import some_rows
from foldwise.evaluation.study import Split, Study
from foldwise.models.blend import Blend
from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError

_MOST_FITTED_ROWS = 20_000
_MOST_SCORED_ROWS = 3000
_SHARES = (0.125, 0.25, 0.5, 0.75, 1.0)
_LEAST_ROWS = 10
_HALVINGS = 3
_MERGED_FOLDS = 5
_MOST_SEPARATE_FOLDS = 10


@dataclass(frozen=True)
class Learning:
    """The squared error (Brier score, for classes) of fits to `rows` rows, in two parts."""

    curve: pd.DataFrame  # rows, train, validation
    rows: int
    variance: float
    rest: float  # bias and noise, which data alone cannot tell apart


def coarse_folds(split: Split) -> list[tuple[np.ndarray, np.ndarray]]:
    """One repeat of the search's folds, merged into a few where they are many."""
    folds = split.folds[: len(split.folds) // split.recipe.split.repeats] or split.folds
    if len(folds) <= _MOST_SEPARATE_FOLDS:
        return list(folds)
    merged = []
    for part in np.array_split(np.arange(len(folds)), _MERGED_FOLDS):
        held_out = np.concatenate([folds[i][1] for i in part])
        merged.append((np.setdiff1d(folds[part[0]][0], held_out), held_out))
    return merged


def learn(study: Study) -> Learning | None:
    """On training rows only. None where the winner cannot be fitted to half of them."""
    split, seed = study.split, study.split.recipe.split.seed
    rng = np.random.default_rng(seed)
    fitted, held_out = coarse_folds(split)[-1]
    check = some_rows(split.train.take(held_out), _MOST_SCORED_ROWS, seed)
    order = _shuffled(split, fitted, rng)[:_MOST_FITTED_ROWS]
    half = len(order) // 2
    pairs = []
    for _ in range(_HALVINGS):
        halves = np.split(_shuffled(split, order, rng)[: 2 * half], 2)
        models = [_refit(study, positions) for positions in halves]
        pair = [model.predict(check.X, check.offset) for model in models if model]
        if len(pair) < 2:
            return None
        pairs.append(pair)
    variance, rest = split_error(np.array(pairs), check)
    return Learning(_curve(study, order, check), half, variance, rest)


def split_error(pairs: np.ndarray, check: Rows) -> tuple[float, float]:
    """Variance and the rest, from pairs of predictions by fits to disjoint rows.

    Such fits are independent, so half their squared difference estimates the variance.
    """
    truth = np.eye(pairs.shape[-1])[check.y] if pairs.ndim == 4 else check.y

    def mean_square(differences: np.ndarray) -> float:
        by_row = (differences**2).reshape(len(pairs), len(check), -1).sum(axis=2).mean(axis=0)
        return float(np.average(by_row, weights=check.weight))

    first, second = pairs[:, 0], pairs[:, 1]
    variance = mean_square(first - second) / 2
    total = (mean_square(first - truth) + mean_square(second - truth)) / 2
    return min(variance, total), max(total - variance, 0.0)


def _shuffled(split: Split, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In random order, with each group's rows together."""
    if split.recipe.split.group is None:
        return rng.permutation(positions)
    codes = clusters(split.train_frame, split.recipe.split, positions)
    return positions[np.argsort(rng.permutation(codes.max() + 1)[codes], kind="stable")]


def _refit(study: Study, positions: np.ndarray) -> Blend | None:
    if len(positions) < _LEAST_ROWS:
        return None
    try:
        return study.refit(study.split.train.take(np.sort(positions)))
    except (ValueError, FoldwiseError):  # settings such as k = 50 need more rows than these
        return None


def _curve(study: Study, order: np.ndarray, check: Rows) -> pd.DataFrame:
    points = []
    for share in _SHARES:
        positions = order[: round(share * len(order))]
        if model := _refit(study, positions):
            seen = study.split.train.take(positions[:_MOST_SCORED_ROWS])
            scores = (_score(study, model, rows) for rows in (seen, check))
            points.append((len(positions), *scores))
    return pd.DataFrame(points, columns=["rows", "train", "validation"])


def _score(study: Study, model: Blend, rows: Rows) -> float:
    return study.split.metric.of(judged(rows, model.predict(rows.X, rows.offset), study.decision))
