"""Each preparation step beside the fastest library that offers it, on one core.

Needs category_encoders, skrub and statsmodels. `--only WORD` runs the rows that contain WORD.
`--dirty` compares the accuracy of encodings of one column of a table with classes instead.
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import category_encoders
import numpy as np
import pandas as pd
import skrub
import statsmodels.api as sm
from scipy import stats
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import IsolationForest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from threadpoolctl import threadpool_limits
from timing import best_seconds, print_header, print_row

from foldwise import steps
from foldwise.rows import Rows
from foldwise.schemas.loading import load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.split import ComputeSpec
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import executor_for
from foldwise.search.fitted import Chain, fit_step
from foldwise.sources import combine, ingest, validate
from foldwise.steps.step import Rank
from foldwise.target import Target
from foldwise.training import stages

Peer = Callable[[pd.DataFrame, np.ndarray], object]
Case = tuple[str, str, dict[str, Any], dict[str, Peer]]  # name, table, `prepare`, peers

NUMBERS = list("abcd")
CODES = {f"level {level}": float(level**2) for level in range(12)}
MOST_ROWS_FOR_KNN_IMPUTER = 100_000
TYPES = {"f": "number", "O": "category", "M": "date"}


def tables(n_rows: int) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    """Four numbers (5% blank in `gaps`), two categories of 12 levels, 2,000 spellings, a date."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=n_rows)
    numbers = pd.DataFrame(
        {name: np.exp((shared + rng.normal(size=n_rows)) / 3) for name in NUMBERS}
    )
    # Column by column, so that each is contiguous in memory, as in a table read from a file.
    gaps = numbers.apply(lambda column: column.mask(rng.random(n_rows) < 0.05))
    levels = pd.DataFrame(
        {name: pd.Categorical.from_codes(rng.integers(0, 12, n_rows), list(CODES)) for name in "gh"}
    )
    spellings = sorted({"".join(rng.choice(list("aeionrst "), 12)) for _ in range(2000)})
    dirty = pd.Categorical.from_codes(rng.zipf(1.3, n_rows) % len(spellings), spellings)
    found = {
        "numbers": numbers,
        "gaps": gaps,
        "grouped": gaps.assign(g=levels["g"]),
        "levels": levels,
        "mixed": gaps.join(levels),
        "dirty": pd.DataFrame({"s": dirty}),
        "dates": pd.DataFrame({"t": pd.to_datetime(rng.integers(0, 10**9, n_rows), unit="s")}),
    }
    return found, np.exp(shared / 2)


def fitting(make: Callable[..., Any], **params: Any) -> Peer:
    return lambda X, y: make(**params).fit_transform(X, y)


def imputer_cases() -> list[Case]:
    in_pandas: dict[str, Peer] = {
        "mean": lambda X, y: X.fillna(X.mean()),
        "median": lambda X, y: X.fillna(X.median()),
        "mode": lambda X, y: X.fillna(X.mode().iloc[0]),
        "constant": lambda X, y: X.fillna(0),
    }
    cases: list[Case] = []
    for name, peer in in_pandas.items():
        simple = fitting(impute.SimpleImputer, strategy=name.replace("mode", "most_frequent"))
        peers = {"pandas": peer, "SimpleImputer": simple}
        cases.append((f"impute {name}", "gaps", {"impute": name}, peers))

    def within(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
        return X[NUMBERS].fillna(X.groupby("g")[NUMBERS].transform("median"))

    def complete(X: pd.DataFrame, y: np.ndarray) -> object:
        kept = X.notna().all(axis=1).to_numpy()
        return X[kept], y[kept], X[kept].median()

    chained = fitting(impute.IterativeImputer, max_iter=5)
    return [
        *cases,
        ("impute by group", "grouped", {"impute": {"by": "g"}}, {"pandas": within}),
        ("impute drop", "gaps", {"impute": "drop"}, {"pandas": complete}),
        ("impute mice", "gaps", {"impute": "mice"}, {"IterativeImputer": chained}),
        ("impute knn", "gaps", {"impute": "knn"}, {"KNNImputer": fitting(impute.KNNImputer)}),
    ]


def outlier_cases() -> list[Case]:
    def around(X: pd.DataFrame, low: Any, high: Any, reach: Any) -> np.ndarray:
        return np.clip(X.to_numpy(), np.asarray(low - reach), np.asarray(high + reach))

    def between(X: pd.DataFrame, y: np.ndarray, share: float, widths: float) -> np.ndarray:
        low, high = X.quantile([share, 1 - share]).to_numpy()
        return around(X, low, high, widths * (high - low))

    def mad(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        median = X.median()
        return around(X, median, median, 3.5 * stats.median_abs_deviation(X, scale="normal"))

    def cook(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
        fit = sm.OLS(y, sm.add_constant(X.to_numpy())).fit()
        return X[fit.get_influence().cooks_distance[0] <= 4 / len(X)]

    peers: dict[str, tuple[str, Peer]] = {
        "iqr": ("pandas", partial(between, share=0.25, widths=1.5)),
        "zscore": ("pandas", lambda X, y: around(X, X.mean(), X.mean(), 3 * X.std())),
        "mad": ("SciPy", mad),
        "quantile": ("pandas", partial(between, share=0.01, widths=0)),
        "isolation": ("IsolationForest", lambda X, y: IsolationForest().fit(X).score_samples(X)),
        "cook": ("statsmodels", cook),
    }
    return [
        (
            f"outliers {rule}",
            "numbers",
            {
                "outliers": {
                    "rule": rule,
                    "action": "drop" if rule in ("isolation", "cook") else "clip",
                }
            },
            {library: peer},
        )
        for rule, (library, peer) in peers.items()
    ]


def scaler_cases() -> list[Case]:
    peers = {
        "standard": fitting(preprocessing.StandardScaler),
        "minmax": fitting(preprocessing.MinMaxScaler),
        "maxabs": fitting(preprocessing.MaxAbsScaler),
        "robust": fitting(preprocessing.RobustScaler),
        "power": fitting(preprocessing.PowerTransformer),
        "quantile": fitting(preprocessing.QuantileTransformer, output_distribution="normal"),
    }
    cases = [(f"scale {n}", "numbers", {"scale": n}, {"scikit-learn": p}) for n, p in peers.items()]
    boxcox: Case = (
        "target boxcox",
        "numbers",
        {"target": "boxcox"},
        {"SciPy": lambda X, y: stats.boxcox(y)},
    )
    return [*cases, boxcox]


def encoder_cases() -> list[Case]:
    def hashed(X: pd.DataFrame, y: np.ndarray) -> object:
        return FeatureHasher(64, input_type="string").transform(X.to_numpy())

    def similar(X: pd.DataFrame, y: np.ndarray) -> object:
        frequent = list(X["s"].value_counts().index[:100])
        return skrub.SimilarityEncoder(categories=[sorted(frequent)]).fit_transform(X)

    peers: dict[str, dict[str, Peer]] = {
        "dummy": {
            "pandas": lambda X, y: pd.get_dummies(X, drop_first=True, dtype=float).to_numpy(),
            "OneHotEncoder": fitting(preprocessing.OneHotEncoder, drop="first"),
        },
        "ordinal": {
            "OrdinalEncoder": fitting(preprocessing.OrdinalEncoder),
            "category_encoders": fitting(category_encoders.OrdinalEncoder),
        },
        "map": {"pandas": lambda X, y: X.apply(lambda c: c.map(CODES).astype(float)).to_numpy()},
        "binary": {"category_encoders": fitting(category_encoders.BinaryEncoder)},
        "hashing": {"FeatureHasher": hashed},
        "leave_one_out": {"category_encoders": fitting(category_encoders.LeaveOneOutEncoder)},
        "target": {"TargetEncoder": fitting(preprocessing.TargetEncoder, target_type="continuous")},
    }
    settings = {"map": {"method": "map", "values": CODES}}
    pooling = fitting(preprocessing.OneHotEncoder, max_categories=11)
    calendar = skrub.DatetimeEncoder(add_weekday=True, periodic_encoding="circular")
    return [
        *((f"encode {n}", "levels", {"encode": settings.get(n, n)}, p) for n, p in peers.items()),
        ("encode pooled", "dirty", {"encode": {"max_levels": 10}}, {"OneHotEncoder": pooling}),
        ("encode similarity", "dirty", {"encode": "similarity"}, {"skrub": similar}),
        ("encode dates", "dates", {}, {"skrub": lambda X, y: calendar.fit_transform(X["t"])}),
    ]


def options(X: pd.DataFrame, y: np.ndarray, prepare: dict[str, Any]) -> list[steps.Option]:
    recipe = Recipe.model_validate({"sources": "data.csv", "target": "y", "prepare": prepare})
    types: Any = {name: TYPES[X[name].dtype.kind] for name in X}
    planners = (steps.plan_missing, steps.plan_outliers, steps.plan_scaling, steps.plan_encoding)
    plans = (plan(Rows(X, y), types, Target("y", "regression"), recipe) for plan in planners)
    return steps.Preparation(*plans).options("linear")


def timed_steps(case: Case, X: pd.DataFrame, y: np.ndarray) -> list[Any]:
    """The case's own steps. Encoders and scalers are timed through to the model's matrix."""
    name, _, prepare, _ = case
    ranks = {
        "impute": (Rank.DROP, Rank.IMPUTE),
        "outliers": (Rank.DROP, Rank.LIMIT),
        "target": (Rank.TARGET,),
    }.get(name.split()[0], (Rank.ENCODE, Rank.SCALE))
    (option,) = options(X[:1000], y[:1000], {"scale": "none"} | prepare)
    return [step for step in option.steps if step.rank in ranks]


def fit_all(pipeline: Sequence[Any], X: pd.DataFrame, y: np.ndarray) -> tuple[Any, ...]:
    rows, fitted = Rows(X, y), []
    for step in pipeline:
        learned, rows = fit_step(step, rows)
        fitted.append(learned)
    return tuple(fitted)


def compare(cases: list[Case], n_rows: int) -> None:
    found, y = tables(n_rows)
    repeats = 7 if n_rows <= 10_000 else 2
    for case in cases:
        name, table, _, peers = case
        X = found[table]
        ours = best_seconds(partial(fit_all, timed_steps(case, X, y), X, y), repeats)
        cells = [name, f"{n_rows:,}", f"{1000 * ours:,.1f}"]
        if name == "impute knn" and n_rows > MOST_ROWS_FOR_KNN_IMPUTER:
            print_row([*cells, "KNNImputer", "not run (quadratic)", ""])
            continue
        theirs, peer = min((best_seconds(partial(p, X, y), repeats), n) for n, p in peers.items())
        print_row([*cells, peer, f"{1000 * theirs:,.1f}", f"{ours / theirs:.2f}"])


def compare_grids(n_rows: int, n_folds: int) -> None:
    """3 imputers x 3 scalers x 3 encoders x 20 penalties."""
    found, y = tables(n_rows)
    X, alphas = found["mixed"], np.logspace(-2, 3, 20)
    folds = list(KFold(n_folds).split(X))

    def ours() -> None:
        prepare = {
            "impute": ["mean", "median", "mode"],
            "scale": ["standard", "minmax", "robust"],
            "encode": ["dummy", "ordinal", "target"],
        }
        candidates = [Candidate(o.steps, Ridge(a)) for o in options(X, y, prepare) for a in alphas]
        with executor_for(ComputeSpec(workers=1)) as executor:
            outcomes = cross_predict(candidates, Rows(X, y), folds, n_classes=0, executor=executor)
        assert not any(outcome.error for outcome in outcomes)

    fill = Pipeline([("fill", impute.SimpleImputer(add_indicator=True)), ("scale", "passthrough")])
    columns = ColumnTransformer([("n", fill, NUMBERS), ("c", "passthrough", ["g", "h"])])
    grid = {
        "prepare__n__fill__strategy": ["mean", "median", "most_frequent"],
        "prepare__n__scale": [
            preprocessing.StandardScaler(),
            preprocessing.MinMaxScaler(),
            preprocessing.RobustScaler(),
        ],
        "prepare__c": [
            preprocessing.OneHotEncoder(drop="first", sparse_output=False),
            preprocessing.OrdinalEncoder(),
            preprocessing.TargetEncoder(),
        ],
        "ridge__alpha": alphas,
    }
    search = GridSearchCV(
        Pipeline([("prepare", columns), ("ridge", Ridge())]), grid, cv=folds, refit=False
    )
    mine, theirs = best_seconds(ours), best_seconds(partial(search.fit, X, y), repeats=1)
    times = [f"{1000 * mine:,.0f}", "GridSearchCV", f"{1000 * theirs:,.0f}", f"{mine / theirs:.3f}"]
    print_row([f"grid of 540, {n_folds} folds", f"{n_rows:,}", *times])


def compare_wide(n_rows: int, n_columns: int) -> None:
    """Filling with flags, and scaling: fitted, and then applied to one row."""
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(n_columns, n_rows))
    cells[::3][rng.random(cells[::3].shape) < 0.05] = np.nan
    X, y = pd.DataFrame({f"x{n}": values for n, values in enumerate(cells)}), cells[1]
    (option,), row = options(X, y, {}), X[:1]
    peer = make_pipeline(
        impute.SimpleImputer(strategy="median", add_indicator=True), preprocessing.StandardScaler()
    )
    chain = Chain(fit_all(option.steps, X, y), None)
    jobs = {
        "fit": (partial(fit_all, option.steps, X, y), partial(peer.fit_transform, X)),
        "one row": (partial(chain.transform, row), partial(peer.transform, row)),
    }
    for name, sides in jobs.items():
        mine, theirs = (1000 * best_seconds(side) for side in sides)
        times = [f"{mine:,.1f}", "scikit-learn", f"{theirs:,.1f}", f"{mine / theirs:.2f}"]
        print_row([f"wide, {n_columns:,} columns, {name}", f"{n_rows:,}", *times])


def compare_encodings(path: Path, target: str, column: str) -> None:
    """Cross-validated log loss with one dirty column encoded each way."""
    print()
    print_header(f"Encoding of '{column}'", "Logistic", "Boosting")
    models = {"logistic": {"C": [0.3, 1, 3, 10]}, "boosting": {"num_leaves": [6]}}
    for method in ("dummy", "target", "similarity", None):
        settings = {"target": target, "models": models, "columns": {column: {"encode": method}}}
        recipe = load_recipe(path, overrides=settings)
        sources = {name: ingest(name, spec, recipe) for name, spec in recipe.sources.items()}
        split = stages.split(validate(combine(sources, recipe), recipe), recipe)
        plans = (stages.handle_missing, stages.handle_outliers, stages.normalize, stages.encode)
        study = stages.search(split, steps.Preparation(*(plan(split) for plan in plans)))
        losses = {entry.model: entry.mean for entry in study.selection.leaders}
        print_row([method or "default", *(f"{losses[model]:.3f}" for model in models)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", default="")
    parser.add_argument("--dirty", nargs=3, metavar=("TABLE", "TARGET", "COLUMN"))
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers' convergence and deprecation warnings
    if args.dirty:
        compare_encodings(Path(args.dirty[0]), *args.dirty[1:])
        return
    every = [*imputer_cases(), *outlier_cases(), *scaler_cases(), *encoder_cases()]
    cases = [case for case in every if args.only in case[0]]
    print_header("Step", "Rows", "foldwise, ms", "Fastest peer", "Peer, ms", "Ratio")
    with threadpool_limits(1):
        compare(cases, 10_000)
        if not args.quick:
            compare([case for case in cases if case[0] == "impute knn"], MOST_ROWS_FOR_KNN_IMPUTER)
            compare(cases, 1_000_000)
        if args.only in "wide":
            compare_wide(2000, 500 if args.quick else 5000)
        if args.only in "grid":
            compare_grids(2000, 2 if args.quick else 5)


if __name__ == "__main__":
    main()
