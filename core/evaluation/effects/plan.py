"""Which columns and rows the plain model takes, and what is done about blanks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.evaluation.effects import remarks
from foldwise.evaluation.effects.chains import BURN_IN
from foldwise.evaluation.effects.imputation import chain_for
from foldwise.evaluation.effects.terms import Block, block_for
from foldwise.evaluation.study import Split
from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.notice import Notice

_TYPES = ("number", "boolean", "category", "date")
_MOST_LEVELS = 60
_MOST_BLANK = 0.5
_MOST_ROWS_LOST = 0.1
# (parameters, rows × parameters, rows × parameters²): by default, and for named columns.
_DEFAULT_LIMITS, _NAMED_LIMITS = (500, 2e7, 4e9), (3000, 1e8, 2e11)
_COPIES_WHEN_IMPUTING = 3
_IMPUTATION_WORK = 2e9
_IMPUTATIONS = (5, 20)


@dataclass(frozen=True)
class Plan:
    blocks: list[Block]
    left_out: dict[str, Notice]
    positions: np.ndarray  # of the rows used, in `train`
    complete: int  # training rows without a blank in these columns
    imputations: int  # 0 for complete cases
    sampled: bool

    @property
    def terms(self) -> list[str]:
        return [term for block in self.blocks for term in block.terms]


def check_effects(split: Split) -> None:
    """Refuse a column that the plain model cannot take, before any time is spent."""
    usable = _usable(split)
    for name in split.recipe.effects.features or ():
        if name not in usable:
            raise FoldwiseError(
                f"effects.features: '{name}' is not a number, boolean, category or date among "
                f"the features. {suggest(name, usable)}"
            )


def plan_effects(split: Split) -> Plan:
    check_effects(split)
    spec, X = split.recipe.effects, split.train.X
    most_parameters, most_cells, most_work = _NAMED_LIMITS if spec.features else _DEFAULT_LIMITS
    # A multiclass model repeats every term for each class but one.
    equations = split.target.n_classes - 1 if split.target.kind == "multiclass" else 1
    blocks, left_out = _columns(split, most_parameters // equations)
    n_terms = 1 + sum(len(block.terms) for block in blocks)
    counted = np.ones(len(X), bool) if split.train.weight is None else split.train.weight > 0
    blanks = [X[block.column].isna().to_numpy() for block in blocks]
    complete = counted & ~np.any(blanks, axis=0)
    row_work = (n_terms * equations) ** 2
    imputations = _imputations(split, blanks, complete[counted].mean(), n_terms, row_work)
    positions = np.flatnonzero(counted if imputations else complete)
    row_cells = n_terms * equations * (_COPIES_WHEN_IMPUTING if imputations else 1)
    most_rows = int(min(most_cells / row_cells, most_work / row_work))
    if sampled := len(positions) > most_rows:
        rng = np.random.default_rng(split.recipe.split.seed)
        positions = np.sort(rng.choice(positions, most_rows, replace=False))
    if 0 < len(positions) < len(X):
        # A level that these rows lack must not be the reference.
        blocks = [_block(split, X[block.column].iloc[positions]) for block in blocks]
        left_out |= {block.column: remarks.CONSTANT for block in blocks if not block.terms}
    blocks = [block for block in blocks if block.terms]
    return Plan(blocks, left_out, positions, int(complete.sum()), imputations, sampled)


def _usable(split: Split) -> list[str]:
    return [name for name in split.train.X if split.dataset.types[name] in _TYPES]


def _block(split: Split, column: pd.Series) -> Block:
    name = str(column.name)
    if split.dataset.types[name] != "boolean":
        return block_for(column)
    return block_for(column, split.boolean_words(name))


def _columns(split: Split, most_terms: int) -> tuple[list[Block], dict[str, Notice]]:
    """Columns are never chosen by their relation to the target: p-values would not hold."""
    named = split.recipe.effects.features
    names = list(dict.fromkeys(named or _usable(split)))
    if len(names) > 2 * most_terms:
        return [], dict.fromkeys(names, remarks.MANY_TERMS)
    blocks, left_out = [], {}
    for name in names:
        column = split.train.X[name]
        if column.isna().mean() > (1 - 1e-12 if named else _MOST_BLANK):
            left_out[name] = remarks.MOSTLY_BLANK
        elif not (block := _block(split, column)).terms:
            left_out[name] = remarks.CONSTANT
        elif len(block.levels) > _MOST_LEVELS and not named:
            left_out[name] = remarks.MANY_LEVELS
        else:
            blocks.append(block)
    most_terms = min(most_terms, len(split.train) - 2)
    if len(blocks) > most_terms or (named and _width(blocks) > most_terms):
        return [], left_out | {block.column: remarks.MANY_TERMS for block in blocks}
    while _width(blocks) > most_terms:
        widest = max(reversed(blocks), key=lambda block: len(block.terms))
        blocks.remove(widest)
        left_out[widest.column] = remarks.MANY_LEVELS
    return blocks, left_out


def _width(blocks: list[Block]) -> int:
    return sum(len(block.terms) for block in blocks)


def _imputations(
    split: Split, blanks: list[np.ndarray], complete_share: float, n_terms: int, row_work: int
) -> int:
    spec, rows = split.recipe.effects, len(split.train)
    wanted = spec.missing == "impute" or spec.imputations is not None
    if spec.missing == "complete" or complete_share >= (1 if wanted else 1 - _MOST_ROWS_LOST):
        return 0
    gaps = [count for blank in blanks if (count := int(blank.sum()))]
    if rows - max(gaps) < 2 * (n_terms + split.target.n_classes + 2):
        return 0  # too few observed values to learn an imputation model from
    sweep_work = sum(n_terms**3 / 3 + count * n_terms**2 for count in gaps)
    sweeps = chain_for(split.target).sweeps * (1 + BURN_IN / _IMPUTATIONS[0])
    work = sweeps * sweep_work + 10 * rows * max(row_work, 1000)
    return spec.imputations or int(np.clip(_IMPUTATION_WORK // work, *_IMPUTATIONS))
