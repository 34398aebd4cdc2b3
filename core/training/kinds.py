"""Deciding the target's kind and its classes."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.section import Label
from foldwise.schemas.target import Kind, TargetSpec
from foldwise.sources.cells.text import fold
from foldwise.sources.contract import Contract
from foldwise.target import Target

MOST_CLASSES = 1000
_MOST_CODES = 12  # whole numbers with more distinct values are quantities
_ROWS_PER_CODE = 5


def describe_target(
    values: pd.Series, spec: TargetSpec, contract: Contract
) -> tuple[Target, dict[Any, int]]:
    """The target, and the class of each of its typed values."""
    column_type = contract.types[spec.column]
    counts = values.value_counts(sort=False).sort_index()
    counts = counts[counts > 0]
    _refuse_unusable(spec, column_type, counts, contract)
    kind, reason = (spec.kind, "as stated") if spec.kind else _infer(spec, column_type, counts)
    _refuse_stray_keys(spec, kind)
    if kind in ("regression", "count"):
        _check_numbers(spec, kind, column_type, counts)
        return Target(spec.column, kind, reason, exposure=spec.exposure), {}
    _check_classes(spec, kind, counts)
    own = contract.labels(spec.column)
    labels = {value: own.get(value, value) for value in counts.index}
    if spec.order is not None:
        labels = _in_stated_order(labels, spec, column_type)
    elif kind == "ordinal" and not _has_order(values, labels):
        raise FoldwiseError(
            f"The classes of '{spec.column}' have no known order. List them lowest first: "
            f"--set 'target.order=[{', '.join(map(str, labels.values()))}]'"
        )
    positive = _positive(spec, column_type, labels, counts) if kind == "binary" else 1
    target = Target(spec.column, kind, reason, tuple(labels.values()), positive)
    return target, {value: position for position, value in enumerate(labels)}


def _infer(spec: TargetSpec, column_type: str, counts: pd.Series) -> tuple[Kind, str]:
    if spec.order is not None:
        return "ordinal", "its classes have a stated order"
    if spec.exposure is not None:
        return "count", "it has an exposure"
    if len(counts) == 2:
        return "binary", "it has two values"
    if column_type != "number":
        return "multiclass", f"it has {len(counts)} labels with no stated order"
    return _infer_from_numbers(counts.index.to_numpy(float), counts.to_numpy())


def _infer_from_numbers(values: np.ndarray, counts: np.ndarray) -> tuple[Kind, str]:
    if (values != values.round()).any():
        return "regression", "it holds numbers with decimals"
    few = len(values) <= _MOST_CODES and counts.sum() >= _ROWS_PER_CODE * len(values)
    deviations = values - np.average(values, weights=counts)
    second, third = (np.average(deviations**power, weights=counts) for power in (2, 3))
    starts_low = values[0] == 0 or (values[0] == 1 and not few)
    if starts_low and len(values) > 3 and third / second**1.5 > 0.7:
        return "count", f"it holds whole numbers from {values[0]:.0f} with a long right tail"
    if not few or np.ptp(values) > 2 * len(values):
        return "regression", "it holds numbers over a wide range"
    peak = counts.argmax()
    one_peak = (np.diff(counts[: peak + 1]) >= 0).all() and (np.diff(counts[peak:]) <= 0).all()
    if one_peak and counts.max() >= 2 * counts.min():
        return "ordinal", f"its {len(values)} whole numbers fall away from one peak, like grades"
    return "multiclass", f"its {len(values)} whole numbers look like codes"


def _refuse_unusable(
    spec: TargetSpec, column_type: str, counts: pd.Series, contract: Contract
) -> None:
    if column_type not in ("number", "category", "boolean"):
        raise FoldwiseError(
            f"The target '{spec.column}' was read as {column_type}, and must hold numbers or "
            f"classes. Choose another column, or set columns.{spec.column}.type."
        )
    if len(counts) < 2:
        only = contract.labels(spec.column).get(counts.index[0], counts.index[0])
        raise FoldwiseError(
            f"The target '{spec.column}' has only one value ({only}), so there is nothing to "
            "learn. Add rows with other values, or choose another column."
        )


def _refuse_stray_keys(spec: TargetSpec, kind: Kind) -> None:
    for key, owner in {"order": "ordinal", "positive": "binary", "exposure": "count"}.items():
        if getattr(spec, key) is not None and kind != owner:
            raise FoldwiseError(
                f"target.{key} is for {owner} targets, and '{spec.column}' is {kind}. "
                "Remove it, or set target.kind."
            )


def _check_numbers(spec: TargetSpec, kind: Kind, column_type: str, counts: pd.Series) -> None:
    if column_type == "category":
        raise FoldwiseError(
            f"A {kind} target holds numbers, and '{spec.column}' holds labels such as "
            f"'{counts.index[0]}'. Choose another kind."
        )
    if kind == "count" and counts.index[0] < 0:
        raise FoldwiseError(
            f"The count '{spec.column}' holds {counts.index[0]:g}. Set columns.{spec.column}.min "
            "to 0 to leave such rows out, or use --kind regression."
        )


def _check_classes(spec: TargetSpec, kind: Kind, counts: pd.Series) -> None:
    if kind == "binary" and len(counts) > 2:
        raise FoldwiseError(
            f"A binary target has two values, and '{spec.column}' has {len(counts)}. "
            "Use --kind multiclass, or mend the other values."
        )
    if len(counts) > min(MOST_CLASSES, max(counts.sum() // 2, 3)):
        raise FoldwiseError(
            f"'{spec.column}' has {len(counts):,} classes in {counts.sum():,} rows, too many to "
            "learn. If it holds numbers, use --kind regression; otherwise merge its classes."
        )


def _has_order(values: pd.Series, labels: dict[Any, Label]) -> bool:
    if not isinstance(values.dtype, pd.CategoricalDtype) or values.dtype.ordered:
        return True
    numbers = pd.to_numeric(pd.Series(list(labels)), errors="coerce")
    return bool(numbers.notna().all() and numbers.is_monotonic_increasing)


def _find(stated: Label, labels: dict[Any, Label], column_type: str) -> Any:
    """The typed value that a recipe's label means, or None."""
    for value, label in labels.items():
        same_truth = column_type == "boolean" and stated == value
        if same_truth or stated == label or fold(str(stated)) == fold(str(label)):
            return value
    return None


def _in_stated_order(
    labels: dict[Any, Label], spec: TargetSpec, column_type: str
) -> dict[Any, Label]:
    stated = spec.order or []
    found = [_find(label, labels, column_type) for label in stated]
    if absent := [label for value, label in labels.items() if value not in found]:
        raise FoldwiseError(
            f"target.order lacks '{absent[0]}', which '{spec.column}' holds. List every class."
        )
    if len({fold(str(label)) for label in stated}) < len(stated):
        raise FoldwiseError("target.order names a class twice. List each once, lowest first.")
    # A stated class that no row has keeps its place, so distances between ranks stay right.
    return {
        label if value is None else value: label if value is None else labels[value]
        for label, value in zip(stated, found, strict=True)
    }


def _positive(
    spec: TargetSpec, column_type: str, labels: dict[Any, Label], counts: pd.Series
) -> int:
    """Yes, true or the larger number; between two other labels, the clearly rarer one."""
    if spec.positive is None:
        return int(column_type != "category" or counts.iloc[0] > 0.45 * counts.sum())
    if (value := _find(spec.positive, labels, column_type)) is None:
        hint = suggest(spec.positive, labels.values())
        raise FoldwiseError(f"target.positive: '{spec.column}' has no '{spec.positive}'. {hint}")
    return list(labels).index(value)
