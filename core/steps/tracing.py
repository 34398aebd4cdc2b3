"""Questions about a fitted pipeline: where its features come from, and what it learned."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.rows import spaced
from foldwise.schemas.errors import FoldwiseError
from foldwise.steps.encoding.step import Encode
from foldwise.steps.scaling.step import Scale
from foldwise.steps.step import Step

_PLACEHOLDER = re.compile(r"<(\d+)>")
_SAMPLE_ROWS = 200
_SAMPLE_FEATURES = 200


def feature_origins(fitted_steps: Sequence[Any]) -> pd.DataFrame:
    """Each output `feature`, and the user's `column` that it comes from.

    A feature that a later step made of several columns names them all; one that such a step
    does not trace has an empty column. A step that names no outputs is taken to keep them.
    """
    scale, later = _from_scale(fitted_steps)
    features = [(name, [column]) for column, names in scale.features_ for name in names]
    for step in later:
        if hasattr(step, "get_feature_names_out"):
            placeholders = np.array([f"<{place}>" for place in range(len(features))], object)
            features = [_traced(str(n), features) for n in step.get_feature_names_out(placeholders)]
    rows = [(name, ", ".join(columns)) for name, columns in features]
    return pd.DataFrame(rows, columns=["feature", "column"])


def linear_units(fitted_steps: Sequence[Any]) -> list[tuple[float, float] | None]:
    """Per output feature, (shift, scale) with original = shift + scale * feature, or None."""
    scale, later = _from_scale(fitted_steps)
    if later:
        return [None] * len(feature_origins(fitted_steps))
    return [(0.0, 1.0) if scaler is None else scaler.units() for scaler in scale.scalers()]


def learned(fitted_steps: Sequence[Any]) -> dict[str, pd.DataFrame]:
    """What the steps learned, as small named tables."""
    tables: dict[str, list[pd.DataFrame]] = {}
    for step in (step for step in fitted_steps if isinstance(step, Step)):
        for name, table in step.learned().items():
            tables.setdefault(name, []).append(table)
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}


def unseen_levels(fitted_steps: Sequence[Any], X: pd.DataFrame) -> dict[str, int]:
    """Per column that has any, the rows of a typed frame whose level training lacked."""
    return next((step.unseen(X) for step in fitted_steps if isinstance(step, Encode)), {})


def check_prepared(fitted_steps: Sequence[Any], matrix: Any) -> pd.DataFrame:
    """Check that every feature is finite, with gaps for trees only, and return a named sample."""
    import pandera.pandas as pa

    names = feature_origins(fitted_steps)["feature"].tolist()
    if len(names) != matrix.shape[1]:
        names = [f"feature {place}" for place in range(matrix.shape[1])]
    if isinstance(matrix, pd.DataFrame):
        matrix = matrix.to_numpy(float, na_value=np.nan)
    # Each feature's extremes stand for all its rows, so the check is quick at any width.
    gaps = _from_scale(fitted_steps)[0].gaps
    largest = pa.Column(float, pa.Check.lt(np.inf), nullable=gaps)
    extremes = pd.DataFrame({"largest": _magnitudes(matrix, gaps)}, index=names)
    try:
        pa.DataFrameSchema({"largest": largest}).validate(extremes)
    except pa.errors.SchemaError as error:
        feature = error.failure_cases["index"].iloc[0]
        raise FoldwiseError(
            f"The prepared feature '{feature}' has blank or infinite values. "
            "Check its column's range and any step of your own."
        ) from error
    sample = matrix[spaced(matrix.shape[0], _SAMPLE_ROWS)][:, :_SAMPLE_FEATURES]
    sample = sample.toarray() if sparse.issparse(sample) else sample
    return pd.DataFrame(sample, columns=names[:_SAMPLE_FEATURES])


def _magnitudes(matrix: Any, skip_gaps: bool) -> np.ndarray:
    if sparse.issparse(matrix):
        return abs(matrix).max(axis=0).toarray().ravel().astype(float)
    low, high = (np.fmin, np.fmax) if skip_gaps else (np.minimum, np.maximum)
    return np.maximum(-low.reduce(matrix), high.reduce(matrix)).astype(float)


def _from_scale(fitted_steps: Sequence[Any]) -> tuple[Scale, Sequence[Any]]:
    place = next(place for place, step in enumerate(fitted_steps) if isinstance(step, Scale))
    return fitted_steps[place], fitted_steps[place + 1 :]


def _traced(name: str, inputs: list[tuple[str, list[str]]]) -> tuple[str, list[str]]:
    columns = [column for place in _PLACEHOLDER.findall(name) for column in inputs[int(place)][1]]
    return _PLACEHOLDER.sub(lambda m: inputs[int(m[1])][0], name), list(dict.fromkeys(columns))
