"""The test split and the validation schemes. None depends on the order of the file's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.split import SplitSpec
from foldwise.search.sampling import Units, mixed
from foldwise.search.timeline import Timeline
from foldwise.target import Target

Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class LeaveOneOut(Sequence[Pair]):
    """Folds made on demand, since all of them together would take n² positions."""

    unit_of_row: np.ndarray
    n_units: int

    def __len__(self) -> int:
        return self.n_units

    def __getitem__(self, fold: Any) -> Any:
        chosen = range(self.n_units)[fold]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        return _sides(self.unit_of_row == chosen)


def row_keys(frame: pd.DataFrame, id_column: str | None = None) -> np.ndarray:
    """A hash for each row: of its id, or else of its content and how often that came before."""
    if id_column is None:
        keys = _hashed(frame)
    else:
        keys = _hashed(frame[[id_column]])
        shared = pd.Series(keys).duplicated(keep=False).to_numpy()
        keys[shared] = _hashed(frame[shared])
    occurrence = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return mixed(keys + mixed(occurrence))


def split_rows(
    frame: pd.DataFrame, y: np.ndarray, target: Target, spec: SplitSpec, keys: np.ndarray
) -> Pair:
    """Training and test positions. Under `time`, a gap or groups leave some rows in neither."""
    timeline = _timeline(frame, spec)
    order = np.argsort(keys) if timeline is None else np.lexsort((keys, timeline.ticks))
    if spec.test == 0 or spec.test_source is not None:
        return order, order[:0]
    train, test = _hold_out(_units(frame, y, target, spec, keys, draw=0), timeline, spec.test)
    if not train.any():
        raise FoldwiseError(
            "The test split leaves no rows to train on. Lower split.test or split.gap, and check "
            "that split.time and split.group have more than one value."
        )
    return order[train[order]], order[test[order]]


def make_folds(
    frame: pd.DataFrame, y: np.ndarray, target: Target, spec: SplitSpec, keys: np.ndarray
) -> Sequence[Pair]:
    """Training and held-out positions for each fold."""
    draws = [_units(frame, y, target, spec, keys, draw + 1) for draw in range(spec.repeats)]
    timeline = _timeline(frame, spec)
    needed = 2 if spec.validation or spec.folds == "loo" else int(spec.folds)
    if (count := len(draws[0].rank)) < needed:
        what = "rows" if spec.group is None else f"groups in '{spec.group}'"
        raise FoldwiseError(
            f"Validation needs at least {needed} training {what}, and there are {count}. "
            "Add data, or lower split.folds or split.test."
        )
    if spec.folds == "loo":
        return LeaveOneOut(draws[0].of_row, count)
    masks = (pair for units in draws for pair in _masks(units, timeline, spec))
    folds = [(np.flatnonzero(train), np.flatnonzero(held_out)) for train, held_out in masks]
    if not all(len(train) and len(held_out) for train, held_out in folds):
        raise FoldwiseError(
            "A fold has no rows to train on or none to validate on. Add data, or change "
            "split.folds, split.validation or split.gap."
        )
    return folds


def describe(spec: SplitSpec) -> Notice:
    """The validation scheme, in a sentence."""
    if spec.validation:
        en = f"One validation set with {spec.validation:.0%} of the training rows"
        es = f"Un conjunto de validación con el {spec.validation:.0%} de las filas de entrenamiento"
    elif spec.folds == "loo":
        en, es = "Leave-one-out cross-validation", "Validación cruzada dejando uno fuera"
    else:
        en, es = (
            f"{spec.folds}-fold cross-validation",
            f"Validación cruzada de {spec.folds} pliegues",
        )
    clauses = [
        (spec.repeats > 1, f"drawn {spec.repeats} times", f"con {spec.repeats} repeticiones"),
        (
            spec.group,
            f"keeping each '{spec.group}' on one side",
            f"sin dividir ningún '{spec.group}'",
        ),
        (spec.time, f"always on later '{spec.time}'", f"siempre sobre '{spec.time}' posteriores"),
        (spec.gap, f"after a gap of {spec.gap} times", f"tras un hueco de {spec.gap} instantes"),
    ]
    used = [(en, es)] + [(english, spanish) for applies, english, spanish in clauses if applies]
    en, es = (", ".join(parts) + "." for parts in zip(*used, strict=True))
    return Notice(en, es)


def _hashed(frame: pd.DataFrame) -> np.ndarray:
    """Unmoved by the order of the columns and the resolution of dates."""
    frame = frame[sorted(frame.columns, key=str)]
    dates = dict.fromkeys(frame.select_dtypes("datetime"), "datetime64[us]")
    hashes = pd.util.hash_pandas_object(frame.astype(dates) if dates else frame, index=False)
    return hashes.to_numpy(copy=True)


def _units(
    frame: pd.DataFrame, y: np.ndarray, target: Target, spec: SplitSpec, keys: np.ndarray, draw: int
) -> Units:
    stratified = target.n_classes and spec.stratify
    strata = np.asarray(y, dtype=int) if stratified else np.zeros(len(keys), dtype=int)
    salt = mixed(np.array([spec.seed << 16 | draw], dtype=np.uint64))
    if spec.group is None:
        return Units.of_rows(mixed(keys ^ salt), strata)
    return Units.of_groups(mixed(_hashed(frame[[spec.group]]) ^ salt), strata)


def _timeline(frame: pd.DataFrame, spec: SplitSpec) -> Timeline | None:
    return None if spec.time is None else Timeline(frame[spec.time], spec.gap)


def _hold_out(units: Units, timeline: Timeline | None, share: float) -> Pair:
    if timeline is not None:
        return units.keep_apart(*timeline.last(share), start=0, share=share)
    held_out = units.sample(share)
    return ~held_out, held_out


def _masks(units: Units, timeline: Timeline | None, spec: SplitSpec) -> Iterator[Pair]:
    count = int(spec.folds)
    if spec.validation:
        yield _hold_out(units, timeline, spec.validation)
    elif timeline is not None:
        for fold, (early, late) in enumerate(timeline.windows(count)):
            yield units.keep_apart(early, late, start=fold / count, share=1 / count)
    else:
        fold_of_row = units.deal(count)
        yield from ((fold_of_row != fold, fold_of_row == fold) for fold in range(count))


def _sides(held_out: np.ndarray) -> Pair:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
