"""Planning and fitting the preparation of a typed frame, without the rest of a run."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from foldwise import steps
from foldwise.rows import Rows
from foldwise.schemas.recipe import Recipe
from foldwise.steps.encoding.methods import ENCODERS
from foldwise.steps.missing.methods import IMPUTERS
from foldwise.steps.outliers.methods import RULES
from foldwise.steps.scaling.methods import SCALERS, TARGET_TRANSFORMS
from foldwise.target import Target

STYLES = ("linear", "distance", "forest", "boosting")
_TYPES = {"f": "number", "M": "date", "O": "category"}


def typed(frame):
    """Numbers as floats and strings as categories, as validation leaves them."""
    kinds = {name: frame[name].dtype.kind for name in frame}
    return frame.astype(
        {n: "category" if k == "O" else float for n, k in kinds.items() if k != "M"}
    )


def plan(X, y, prepare=None, columns=None, kind="regression"):
    recipe = Recipe(sources="data.csv", target="y", prepare=prepare or {}, columns=columns or {})
    classes = () if kind in ("regression", "count") else tuple(range(int(np.max(y)) + 1))
    rows = Rows(X, np.asarray(y), ids=np.arange(len(X)))
    types = {name: _TYPES[X[name].dtype.kind] for name in X}
    stages = (steps.plan_missing, steps.plan_outliers, steps.plan_scaling, steps.plan_encoding)
    return steps.Preparation(
        *(s(rows, types, Target("y", kind, "", classes), recipe) for s in stages)
    )


def fit(unfitted, X, y, weight=None):
    """The fitted steps, and the training rows as they leave the last one."""
    fitted, rows = [clone(step) for step in unfitted], Rows(X, np.asarray(y), weight)
    for step in fitted:
        if hasattr(step, "fit_rows"):
            rows = step.fit_rows(rows)
        else:
            rows = rows.with_features(step.fit_transform(rows.X, rows.y, rows.weight))
    return fitted, rows


def apply(fitted, X):
    for step in fitted:
        X = step.transform(X)
    return X


def dense(matrix):
    if isinstance(matrix, pd.DataFrame):
        return matrix.to_numpy(float, na_value=np.nan)
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


class Prepared:
    """One pipeline, fitted. `train` and calls give the features by name."""

    def __init__(self, X, y=None, style="linear", columns=None, kind="regression", **prepare):
        y = np.arange(len(X), dtype=float) if y is None else y
        (option,) = plan(X, y, prepare, columns, kind).options(style)
        self.steps, self.rows = fit(option.steps, X, y)
        self.names = steps.feature_origins(self.steps)["feature"].tolist()
        self.train = pd.DataFrame(dense(self.rows.X), columns=self.names)

    def __call__(self, X):
        return pd.DataFrame(dense(apply(self.steps, X)), columns=self.names)


def every_method():
    """A `prepare` section for each registered method, so that a new one is checked unasked."""
    codes = {"red": 1, "green": 5, "blue": 2, "small": 0, "large": 1}
    return {
        "default": {},
        **{f"impute-{name}": {"impute": name} for name in IMPUTERS},
        **{f"impute-{n}-by": {"impute": {"method": n, "by": "size"}} for n in ("mean", "mode")},
        "impute-word": {"impute": {"method": "constant", "value": "none"}},
        **{
            f"outliers-{rule}-{action}": {"outliers": {"rule": rule, "action": action}}
            for rule in RULES
            for action in ("drop", "clip", "impute")
        },
        **{f"scale-{name}": {"scale": name} for name in SCALERS},
        **{f"target-{name}": {"target": name} for name in TARGET_TRANSFORMS},
        **{f"encode-{name}": {"encode": name} for name in ENCODERS},
        "encode-map": {"encode": {"method": "map", "values": codes}},
        "encode-pooled": {"encode": {"max_levels": 2}},
        "own-end": {"steps": ["sklearn.preprocessing:MaxAbsScaler"]},
    }


def mixed_table(n_rows, seed=0):
    """Every awkward kind of column, and a positive target that is pure noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(8, 1, n_rows),
            "age": rng.integers(18, 80, n_rows),
            "debt": rng.exponential(50, n_rows) * (rng.random(n_rows) < 0.2),
            "member": rng.random(n_rows) < 0.4,
            "constant": 3.0,
            "empty": np.nan,
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "size": rng.choice(["small", "large"], n_rows),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 20000, n_rows), "h"),
        }
    )
    X = typed(X)
    for name in ("income", "member", "colour", "seen"):
        X[name] = X[name].mask(rng.random(n_rows) < 0.1)
    return X, rng.lognormal(0, 0.5, n_rows)
