"""The coefficients of a linear winner, and their path along its penalty."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.evaluation.complexity import along
from foldwise.evaluation.probes import some_rows
from foldwise.evaluation.study import Entry, Study
from foldwise.rows import spaced
from foldwise.search.fitted import fit_estimators, fit_step
from foldwise.steps import feature_origins, linear_units
from foldwise.target import Target

_MOST_COEFFICIENTS = 5000
_PENALISED = ("ridge", "lasso", "elastic_net", "logistic", "poisson", "ordinal")
_PATH_POINTS = 14
_PATH_ROWS = 2000
_PATH_FEATURES = 40
_MOST_COEFFICIENTS_ON_A_PATH = 2000


@dataclass(frozen=True)
class CoefficientPath:
    """On the prepared scale, where sizes compare; the largest at the chosen penalty first."""

    model: str
    parameter: str
    values: np.ndarray
    chosen: float
    features: list[str]
    coefficients: np.ndarray  # (values, features)


def winner_coefficients(study: Study) -> pd.DataFrame:
    """Largest on the prepared scale first; empty unless the model is one linear fit."""
    chain, *others = study.model.chains
    if others or not hasattr(chain.estimator, "coef_"):
        return pd.DataFrame()
    units, target = linear_units(chain.steps), study.split.target
    prepared = _coefficients(chain.estimator, target)
    if not any(units) or len(units) != prepared.shape[1]:
        return pd.DataFrame()
    shift, scale = np.array([unit or (np.nan, np.nan) for unit in units]).T
    largest = np.argsort(-np.abs(prepared), axis=None, kind="stable")[:_MOST_COEFFICIENTS]
    equation, feature = np.unravel_index(largest, prepared.shape)
    original = prepared / scale
    terms = feature_origins(chain.steps)["feature"].to_numpy()[feature]
    table = pd.DataFrame({"term": terms, "estimate": original[equation, feature]})
    table["prepared"] = prepared[equation, feature]
    if hasattr(chain.estimator, "intercept_") and np.isfinite(shift).all():
        intercepts = _sign(target) * np.ravel(chain.estimator.intercept_) - original @ shift
        constant = pd.DataFrame({"term": "intercept", "estimate": intercepts})
        table = pd.concat([constant, table], ignore_index=True)
        equation = np.r_[np.arange(len(intercepts)), equation]
    if len(prepared) > 1:
        table.insert(0, "class", [target.classes[i] for i in chain.estimator.classes_[equation]])
    return table


def _sign(target: Target) -> int:
    return -1 if target.kind == "binary" and target.positive == 0 else 1


def _coefficients(estimator: Any, target: Target) -> np.ndarray:
    return _sign(target) * np.atleast_2d(estimator.coef_)


def coefficient_path(study: Study, entries: list[Entry]) -> CoefficientPath | None:
    """For the first of these entries whose penalty was searched."""
    for entry in entries:
        for parameter in ("alpha", "C") if entry.model in _PENALISED else ():
            if len(steps := along(study.selection, entry, parameter)) > 2:
                return _path(study, entry, parameter, steps)
    return None


def _path(
    study: Study, leader: Entry, parameter: str, entries: list[Entry]
) -> CoefficientPath | None:
    split = study.split
    if leader.candidate is None or "text" in (split.dataset.types[name] for name in split.train.X):
        return None
    rows = some_rows(split.train, _PATH_ROWS, split.recipe.split.seed)
    if len(rows) < len(split.train):
        # The sample weighs as much as all the rows, so a penalty means what it did in the search.
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        rows = replace(rows, weight=weight * len(split.train) / len(rows))
    steps = []
    for step in leader.candidate.steps:
        fitted, rows = fit_step(step, rows)
        steps.append(fitted)
    if rows.X.shape[1] * max(split.target.n_classes - 1, 1) > _MOST_COEFFICIENTS_ON_A_PATH:
        return None
    shown = [leader, *(entries[i] for i in spaced(len(entries), _PATH_POINTS))]
    candidates = {entry.params[parameter]: entry.candidate for entry in shown if entry.candidate}
    values = sorted(candidates)
    found = {}
    estimators = [candidates[value].estimator for value in values]
    for positions, fits, _ in fit_estimators(estimators, rows, split.target.n_classes):
        if isinstance(fits, Exception) or not hasattr(fits.model(0), "coef_"):
            return None
        for i, position in enumerate(positions):
            found[values[position]] = _coefficients(fits.model(i), split.target)
    chosen = leader.params[parameter]
    path = np.array([found[value] for value in values])
    # With several classes, a feature is shown for the class that it moves most.
    path = path[:, np.abs(found[chosen]).argmax(axis=0), np.arange(path.shape[2])]
    order = np.argsort(-np.abs(found[chosen]).max(axis=0), kind="stable")[:_PATH_FEATURES]
    names = feature_origins(steps)["feature"].iloc[order].tolist()
    return CoefficientPath(leader.model, parameter, np.array(values), chosen, names, path[:, order])
