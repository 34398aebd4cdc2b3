"""The table of effects: estimates, standard errors, intervals and ratios."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from foldwise.evaluation.effects import remarks
from foldwise.evaluation.effects.covariance import Errors, choose_errors, variances
from foldwise.evaluation.effects.fit import Fit, fit_plain
from foldwise.evaluation.effects.imputation import impute, rubin
from foldwise.evaluation.effects.plan import Plan, plan_effects
from foldwise.evaluation.effects.terms import design_matrix
from foldwise.evaluation.study import Split
from foldwise.rows import Rows
from foldwise.schemas.notice import Notice
from foldwise.target import Target

_NUMBERS = ["estimate", "std_error", "p_value", "low", "high", "ratio"]
_UPPER = 0.975


@dataclass(frozen=True)
class PlainModel:
    """`effects` has a `note` that says why a term has no estimate."""

    effects: pd.DataFrame
    plan: Plan
    notices: list[Notice]
    fit: Fit | None = None  # to the first imputation, where there are several
    spread: dict[str, float] = field(default_factory=dict)  # each term's standard deviation


def plain_model(split: Split) -> PlainModel:
    plan = plan_effects(split)
    rows = design_rows(split, plan, plan.positions)
    if reason := _why_no_fit(plan, rows):
        terms = ["intercept", *(term for block in plan.blocks for term in block.terms)]
        effects = _with_left_out(pd.DataFrame({"term": terms, "note": reason}), plan, split.target)
        return PlainModel(effects, plan, [remarks.not_fitted(reason)])
    cluster = _clusters(split, plan)
    fits, found = [], []
    for completed in _completions(split, plan, rows, cluster):
        fits.append(fit_plain(completed, split.target, fits[-1] if fits else None))
        if len(fits) == 1:
            errors = choose_errors(split.recipe, fits[0], completed)
            spread = completed.X.std(axis=0)
        found.append(variances(fits[-1], completed, errors, cluster))
    df = _degrees_of_freedom(fits[0], len(rows), errors, cluster)
    estimates = np.array([fit.estimates for fit in fits])
    effects = _terms(fits[0], plan, split.target)
    effects = effects.join(_tests(*rubin(estimates, np.array(found), df)))
    effects["note"] = _notes(fits, np.array(found))
    effects = _with_ratios(effects, split.target, fits[0])
    terms = [term for block in plan.blocks for term in block.terms]
    return PlainModel(
        _with_left_out(effects, plan, split.target),
        plan,
        list(_notices(split, plan, fits[0], errors, effects)),
        fits[0],
        dict(zip(terms, spread, strict=True)),
    )


def _notices(
    split: Split, plan: Plan, fit: Fit, errors: Errors, effects: pd.DataFrame
) -> Iterator[Notice]:
    counts = len(plan.positions), plan.complete, len(split.train)
    yield from remarks.on_rows(*counts, plan.imputations, plan.sampled)
    yield remarks.on_errors(errors, split.recipe.split.group, fit.dispersion)
    if separated := list(effects.loc[effects["note"] == remarks.SEPARATION, "term"].unique()):
        yield remarks.on_separation(separated)
    if remarks.NOT_CONVERGED in fit.reasons:
        yield remarks.not_fitted(remarks.NOT_CONVERGED)


def design_rows(split: Split, plan: Plan, positions: np.ndarray) -> Rows:
    """Weights get a mean of 1: they say whom a row stands for, not how often it occurs."""
    columns = [block.column for block in plan.blocks]
    rows = split.train.with_features(split.train.X[columns]).take(positions)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    X = design_matrix(plan.blocks, rows.X)
    return Rows(X, rows.y, weight * len(rows) / (weight.sum() or 1), rows.offset)


def _why_no_fit(plan: Plan, rows: Rows) -> Notice | None:
    if not plan.blocks:
        return (
            remarks.MANY_TERMS if remarks.MANY_TERMS in plan.left_out.values() else remarks.NO_TERMS
        )
    if len(rows) <= rows.X.shape[1] + 1:
        return remarks.FEW_ROWS
    return remarks.CONSTANT_TARGET if np.ptp(rows.y) == 0 else None


def _clusters(split: Split, plan: Plan) -> np.ndarray:
    if (group := split.recipe.split.group) is None:
        return np.arange(len(plan.positions))
    return pd.factorize(split.train_frame[group].iloc[plan.positions])[0]


def _completions(split: Split, plan: Plan, rows: Rows, cluster: np.ndarray) -> Iterator[Rows]:
    if not plan.imputations:
        return iter([rows])
    terms = [rows.y]
    if split.target.n_classes:
        terms = [rows.y == position for position in np.unique(rows.y)[1:]]
    elif split.target.kind == "count":
        terms += [np.log1p(rows.y), *([] if rows.offset is None else [rows.offset])]
    assert rows.weight is not None
    about, seed = np.column_stack(terms), split.recipe.split.seed
    tables = impute(rows.X, plan.blocks, about, rows.weight, cluster, plan.imputations, seed)
    return map(rows.with_features, tables)


def _degrees_of_freedom(fit: Fit, rows: int, errors: Errors, cluster: np.ndarray) -> float:
    if errors == "cluster":
        return float(cluster.max())
    return rows - fit.rank if fit.target.kind == "regression" else np.inf


def _terms(fit: Fit, plan: Plan, target: Target) -> pd.DataFrame:
    labels = [target.classes[position] for position in fit.classes]
    constants = ["intercept"]
    if target.kind == "ordinal":
        constants = [f"cut {lower}|{upper}" for lower, upper in pairwise(labels)]
    terms = constants + [term for block in plan.blocks for term in block.terms]
    if target.kind != "multiclass":
        return pd.DataFrame({"term": terms})
    return pd.DataFrame(
        [(label, term) for label in labels[1:] for term in terms], columns=["class", "term"]
    )


def _tests(estimate: np.ndarray, variance: np.ndarray, df: np.ndarray) -> pd.DataFrame:
    error = np.sqrt(variance)
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = -np.abs(estimate / error)
    is_normal = np.isinf(df)
    reach = error * np.where(is_normal, ndtri(_UPPER), stdtrit(df, _UPPER))
    p_value = 2 * np.where(is_normal, ndtr(distance), stdtr(df, distance))
    columns = (estimate, error, p_value, estimate - reach, estimate + reach)
    return pd.DataFrame(dict(zip(_NUMBERS, columns, strict=False)))


def _notes(fits: list[Fit], found: np.ndarray) -> list[Notice | None]:
    notes: list[Notice | None] = []
    for position, variance in enumerate(found.sum(axis=0)):
        reasons = (fit.reasons[position] for fit in fits)
        note = next(filter(None, reasons), None)
        notes.append(note or (remarks.NO_ERROR if np.isnan(variance) else None))
    return notes


def _with_ratios(effects: pd.DataFrame, target: Target, fit: Fit) -> pd.DataFrame:
    """An odds or rate ratio; for an intercept, the baseline odds or rate."""
    with np.errstate(over="ignore"):
        ratio = np.exp(effects["estimate"])
    without = len(effects) if target.kind == "regression" else 0
    if target.kind == "ordinal":
        without = len(fit.classes) - 1
    return effects.assign(ratio=ratio.where((effects.index >= without) & np.isfinite(ratio)))


def _with_left_out(effects: pd.DataFrame, plan: Plan, target: Target) -> pd.DataFrame:
    if plan.left_out:
        left_out = pd.DataFrame({"term": list(plan.left_out), "note": plan.left_out.values()})
        effects = pd.concat(
            [effects.astype({"class": object} if "class" in effects else {}), left_out],
            ignore_index=True,
        )
    first = ["class"] if target.kind == "multiclass" else []
    return effects.reindex(columns=[*first, "term", *_NUMBERS, "note"])
