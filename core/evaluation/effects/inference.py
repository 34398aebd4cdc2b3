"""The table of effects: estimates, standard errors, intervals and ratios."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from foldwise.evaluation.clusters import clusters
from foldwise.evaluation.effects import remarks
from foldwise.evaluation.effects.covariance import (
    Errors,
    choose_errors,
    degrees_of_freedom,
    lone_levels,
    variances,
)
from foldwise.evaluation.effects.fit import Fit, fit_plain
from foldwise.evaluation.effects.imputation import impute, rubin
from foldwise.evaluation.effects.plan import Plan, plan_effects
from foldwise.evaluation.effects.terms import Design, design_matrix
from foldwise.evaluation.study import Split
from foldwise.schemas.notice import Notice
from foldwise.target import Target

_NUMBERS = ["estimate", "std_error", "p_value", "low", "high", "ratio"]
_UPPER = 0.975
_FEW_GROUPS = 20


@dataclass(frozen=True)
class PlainModel:
    """`effects` has a `note` that says why a term has no estimate."""

    effects: pd.DataFrame
    plan: Plan
    notices: list[Notice]
    fit: Fit | None = None  # to the first imputation, where there are several
    spread: dict[str, float] = field(default_factory=dict)  # each term's standard deviation


def plain_model(split: Split) -> PlainModel:
    plan, target = plan_effects(split), split.target
    rows = design_rows(split, plan, plan.positions)
    if reason := _why_no_fit(plan, rows):
        effects = pd.DataFrame({"term": ["intercept", *plan.terms], "note": reason})
        return PlainModel(_with_left_out(effects, plan, target), plan, [remarks.not_fitted(reason)])
    cluster = clusters(split.train_frame, split.recipe.split, plan.positions)
    completions = _completions(split, plan, rows, cluster)
    first = next(completions)
    fit = fit_plain(first, target)
    errors = choose_errors(split.recipe, fit, first)
    fits, found = [fit], [variances(fit, first, errors, cluster)]
    for completed in completions:
        fits.append(fit_plain(completed, target, near=fit))
        found.append(variances(fits[-1], completed, errors, cluster))
    effects = _terms(fit, plan, target)
    lone = [] if errors == "model" else lone_levels(plan.blocks, rows.X, cluster)
    spreads = np.where(effects["term"].isin(lone), np.nan, found)
    df = degrees_of_freedom(fit, len(rows), errors, cluster)
    effects = effects.join(_tests(*rubin(np.array([each.estimates for each in fits]), spreads, df)))
    effects = _with_ratios(effects.assign(note=_notes(fits, spreads)), target, fit)
    notices = list(_notices(split, plan, fit, errors, effects, int(cluster.max()) + 1))
    sizes = dict(zip(plan.terms, first.X.std(axis=0), strict=True))
    return PlainModel(_with_left_out(effects, plan, target), plan, notices, fit, sizes)


def _notices(
    split: Split, plan: Plan, fit: Fit, errors: Errors, effects: pd.DataFrame, groups: int
) -> Iterator[Notice]:
    counts = len(plan.positions), plan.complete, len(split.train)
    yield from remarks.on_rows(*counts, plan.imputations, plan.sampled)
    yield remarks.on_errors(errors, split.recipe.split.group, fit.dispersion)
    if errors == "cluster" and groups < _FEW_GROUPS:
        yield remarks.on_few_groups(groups)
    if errors == "time" and groups < _FEW_GROUPS:
        yield remarks.on_few_times(groups)
    if separated := list(effects.loc[effects["note"] == remarks.SEPARATION, "term"].unique()):
        yield remarks.on_separation(separated)
    if remarks.NOT_CONVERGED in fit.reasons:
        yield remarks.not_fitted(remarks.NOT_CONVERGED)


def design_rows(split: Split, plan: Plan, positions: np.ndarray) -> Design:
    """Weights get a mean of 1: they say whom a row stands for, not how often it occurs."""
    rows = split.train.take(positions)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    X = design_matrix(plan.blocks, rows.X)
    return Design(X, rows.y, weight * len(rows) / (weight.sum() or 1), rows.offset)


def _why_no_fit(plan: Plan, rows: Design) -> Notice | None:
    if not plan.blocks:
        return (
            remarks.MANY_TERMS if remarks.MANY_TERMS in plan.left_out.values() else remarks.NO_TERMS
        )
    if len(rows) <= rows.X.shape[1] + 1:
        return remarks.FEW_ROWS
    return remarks.CONSTANT_TARGET if np.ptp(rows.y) == 0 else None


def _completions(split: Split, plan: Plan, rows: Design, cluster: np.ndarray) -> Iterator[Design]:
    if not plan.imputations:
        return iter([rows])
    seed = split.recipe.split.seed
    return impute(rows, plan.blocks, split.target, cluster, plan.imputations, seed)


def _terms(fit: Fit, plan: Plan, target: Target) -> pd.DataFrame:
    labels = [target.classes[position] for position in fit.classes]
    constants = ["intercept"]
    if target.kind == "ordinal":
        constants = [f"cut {lower}|{upper}" for lower, upper in pairwise(labels)]
    terms = constants + plan.terms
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
