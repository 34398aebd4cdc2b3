"""foldwise.GridSearchCV beside scikit-learn's, and beside the best that can be done by hand.

Every side has both cores, 5 folds and refit=False, behind an impute + scale + one-hot pipeline.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn import linear_model, model_selection
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from timing import best_seconds, print_header, print_row

import foldwise
from foldwise.search.logistic import L1_SOLVER

FOLDS = model_selection.KFold(5, shuffle=True, random_state=0)
SHAPES = {"2000": (2_000, 20), "30000": (30_000, 20), "300000": (300_000, 20), "wide": (400, 1_000)}
LEVELS = (3, 5, 8, 12)
RIDGE, LASSO, C = np.logspace(-2, 4, 50), np.logspace(-3, 0, 50), np.logspace(-3, 2, 20)


@dataclass(frozen=True)
class Case:
    estimator: Any
    grid: dict[str, Any]
    classes: int = 0
    built_in: Any = None  # searches by itself, on rows that were prepared once for all folds
    most_cells: int = 10**9


def cases(jobs: int) -> dict[str, Case]:
    logistic = linear_model.LogisticRegression()
    logistic_cv = linear_model.LogisticRegressionCV(
        Cs=C,
        l1_ratios=(0,),
        cv=FOLDS,
        scoring="neg_log_loss",
        refit=False,
        n_jobs=jobs,
        use_legacy_attributes=False,
    )
    l1 = linear_model.LogisticRegression(
        l1_ratio=1, solver=L1_SOLVER, max_iter=1000, random_state=0
    )
    lasso_cv = linear_model.LassoCV(alphas=LASSO, cv=FOLDS, n_jobs=jobs)
    sizes = {"n_estimators": [25, 50, 100, 200, 300]}
    return {
        "ridge": Case(linear_model.Ridge(), {"alpha": RIDGE}, 0, linear_model.RidgeCV(RIDGE)),
        "lasso": Case(linear_model.Lasso(), {"alpha": LASSO}, 0, lasso_cv),
        "knn": Case(KNeighborsRegressor(), {"n_neighbors": range(1, 31)}, most_cells=600_000),
        "binary": Case(logistic, {"C": C}, 2, logistic_cv),
        "multiclass": Case(logistic, {"C": C}, 4, logistic_cv),
        "binary-l1": Case(l1, {"C": C}, 2, most_cells=40_000),
        "boosting": Case(LGBMRegressor(n_jobs=1, verbose=-1), sizes),
        "no-path": Case(DecisionTreeRegressor(random_state=0), {"max_depth": [6]}),
    }


def table(rows: int, numbers: int, classes: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Correlated numbers with gaps, four categories, and a noisy linear target."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, numbers)) + 0.5 * random.normal(size=(rows, 1))
    outputs = max(classes, 1)
    signal = values[:, :10] @ random.normal(scale=0.5, size=(10, outputs))
    values *= random.uniform(1, 100, numbers)
    values[random.random(values.shape) < 0.03] = np.nan
    X = pd.DataFrame(values).add_prefix("x")
    for count in LEVELS:
        codes = random.integers(count, size=rows)
        X[f"c{count}"] = np.array([f"level {i}" for i in range(count)])[codes]
        signal += random.normal(scale=0.4, size=(count, outputs))[codes]
    noisy = signal + random.gumbel(size=signal.shape)
    return X, noisy.argmax(axis=1) if classes else noisy[:, 0]


def pipeline(X: pd.DataFrame, model: Any, memory: str | None = None) -> Pipeline:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = list(X.columns)
    split = len(columns) - len(LEVELS)
    prepare = ColumnTransformer(
        [("numbers", numbers, columns[:split]), ("levels", levels, columns[split:])]
    )
    return Pipeline([("prepare", prepare), ("model", model)], memory=memory)


def compare(case: Case, X: pd.DataFrame, y: np.ndarray, jobs: int, by_hand: bool) -> list[str]:
    grid = {f"model__{name}": list(values) for name, values in case.grid.items()}
    scoring = "neg_log_loss" if case.classes else "r2"
    means = {}

    def search(kind: Callable[..., Any], memory: str | None = None) -> None:
        model = pipeline(X, case.estimator, memory)
        found = kind(model, grid, scoring=scoring, cv=FOLDS, n_jobs=jobs, refit=False).fit(X, y)
        means[kind] = found.cv_results_["mean_test_score"]

    def cached() -> None:
        with tempfile.TemporaryDirectory() as folder:
            search(model_selection.GridSearchCV, folder)

    repeats = 15 if case.grid.keys() == {"max_depth"} else 3  # a near tie needs more runs
    ours = best_seconds(lambda: search(foldwise.GridSearchCV), repeats)
    theirs = best_seconds(lambda: search(model_selection.GridSearchCV), repeats)
    gap = np.abs(means[foldwise.GridSearchCV] - means[model_selection.GridSearchCV]).max()
    cells = [f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.1f}x", f"{gap:.0e}"]
    cells.append(f"{best_seconds(cached, enough=1):.2f}" if by_hand else "")
    built_in = pipeline(X, case.built_in)
    return [*cells, f"{best_seconds(lambda: built_in.fit(X, y)):.3f}" if case.built_in else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only 2,000 rows")
    parser.add_argument("--tables", nargs="+", choices=SHAPES, default=["2000", "30000", "wide"])
    parser.add_argument("--grids", nargs="+", choices=cases(1), default=list(cases(1)))
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in cases(options.jobs).values():  # starts the workers and loads their libraries
        few = {name: list(values)[-2:] for name, values in case.grid.items()}
        compare(
            Case(case.estimator, few, case.classes),
            *table(200, 10, case.classes),
            options.jobs,
            False,
        )
    print_header(
        "Grid",
        "Table",
        "scikit-learn (s)",
        "foldwise (s)",
        "Ratio",
        "Largest score gap",
        "`memory=` (s)",
        "Built-in CV (s)",
    )
    for shape in ["2000"] if options.quick else options.tables:
        rows, numbers = SHAPES[shape]
        for name in options.grids:
            case = cases(options.jobs)[name]
            if rows * numbers <= case.most_cells:
                X, y = table(rows, numbers, case.classes)
                size = f"{rows:,} × {X.shape[1]:,}"
                print_row([name, size, *compare(case, X, y, options.jobs, by_hand=rows <= 30_000)])


if __name__ == "__main__":
    main()
