"""The split stage: the target's kind, the test rows and the folds."""

import numpy as np
import pandas as pd

from foldwise.evaluation.decision import check_decision
from foldwise.evaluation.effects.plan import check_effects
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.study import Split
from foldwise.features import add_history, read_media
from foldwise.intake import Intake
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.search.splits import describe, split_rows
from foldwise.sources import Dataset, Table, likely_leaks
from foldwise.training.kinds import describe_target
from foldwise.training.sizing import check_memory, plan_folds


def split(dataset: Dataset, recipe: Recipe, test_table: Table | None = None) -> Split:
    dataset, media = read_media(dataset, recipe)
    identity = dataset.identity
    dataset, recipe, history = add_history(dataset, recipe)
    _require_features(dataset)
    frame = dataset.frame
    target, codes = describe_target(frame[recipe.target.column], recipe.target, dataset.contract)
    metric = metric_named(recipe.metric, target)
    check_decision(target, recipe)
    check_memory(dataset, target, recipe)
    intake = Intake(
        dataset.contract, target, codes, dataset.features, recipe.weight, identity, media, history
    )
    keys = intake.keys(frame)
    train_at, test_at = split_rows(frame, intake.outcomes(frame), target, recipe.split, keys)
    train_frame, test_frame = frame.take(train_at), frame.take(test_at)
    train, train_keys, test_keys = intake.rows(train_frame), keys[train_at], keys[test_at]
    folds, recipe, notices = plan_folds(train_frame, train, target, recipe, train_keys)
    # A series is expected to follow its own past and its trend.
    expected = [recipe.split.time, *(history.added if history else [])]
    suspects = train.X.drop(columns=expected, errors="ignore")
    notices = [describe(recipe.split), *notices, *likely_leaks(suspects, train.y, target)]
    if unused := len(frame) - len(train_at) - len(test_at):
        notices.append(_unused_rows(unused))
    if test_table is not None:
        test_frame, test_keys, remarks = _test_source(test_table, intake, frame, train_keys)
        notices += remarks
    _require_variety(train.y, train.weight, target.column)
    divided = Split(
        recipe=recipe,
        dataset=dataset,
        target=target,
        metric=metric,
        train=train,
        test=intake.rows(test_frame),
        train_frame=train_frame,
        test_frame=test_frame,
        train_keys=train_keys,
        test_keys=test_keys,
        folds=folds,
        intake=intake,
        notices=notices,
    )
    check_effects(divided)
    return divided


def _require_features(dataset: Dataset) -> None:
    if not dataset.features:
        reasons = "".join(f"\n  {name}: {why}" for name, why in [*dataset.left_out.items()][:8])
        raise FoldwiseError(
            f"No column is left to predict from. Add columns, or list some as `features`.{reasons}"
        )


def _require_variety(y: np.ndarray, weight: np.ndarray | None, column: str) -> None:
    counted = y if weight is None else y[weight > 0]
    if not len(counted) or np.ptp(counted) == 0:
        raise FoldwiseError(
            f"The training rows that carry weight have only one value of '{column}'. "
            "Add data, or change the split or the weights."
        )


def _test_source(
    table: Table, intake: Intake, like: pd.DataFrame, train_keys: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray, list[Notice]]:
    """The rows of a separate test table, read as new rows would be."""
    raw, column = table.frame, intake.target.column
    if absent := [name for name in (column, intake.weight) if name and name not in raw.columns]:
        raise FoldwiseError(f"split.test_source has no column '{absent[0]}'. Add it.")
    frame, _, broken = intake.read(raw, list(intake.contract.types))
    usable = intake.is_labelled(frame) & ~broken
    if not usable.any():
        raise FoldwiseError(
            f"No row of split.test_source has a known '{column}' and keeps the contract."
        )
    frame = frame[usable].reindex(columns=like.columns)
    keys = intake.keys(frame)
    notices = []
    if skipped := int((~usable).sum()):
        notices.append(
            Notice(
                f"{skipped:,} rows of the test source were not scored: they break the contract, "
                "or their target is blank or a class that training lacks.",
                f"{skipped:,} filas de la fuente de prueba no se evaluaron: incumplen el "
                "contrato, o su respuesta falta o es una clase ausente del entrenamiento.",
                serious=True,
            )
        )
    if shared := int(np.isin(keys, train_keys).sum()):
        notices.append(
            Notice(
                f"{shared:,} rows of the test source are also training rows.",
                f"{shared:,} filas de la fuente de prueba son también filas de entrenamiento.",
                serious=shared > 0.05 * len(keys),
            )
        )
    return frame, keys, notices


def _unused_rows(count: int) -> Notice:
    return Notice(
        f"{count:,} rows are in neither the training nor the test set, to keep them apart in time "
        "or by group.",
        f"{count:,} filas no están ni en entrenamiento ni en prueba, para separar ambos en el "
        "tiempo o por grupo.",
    )
