"""`cv_results_`, laid out as scikit-learn's."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from foldwise.search.dropin.trials import Trial

Table = list[list[Trial]]  # candidates × folds


def report_failures(table: Table, error_score: Any) -> None:
    errors = Counter(trial.error for row in table for trial in row if trial.error)
    if not errors:
        return
    failed, total = errors.total(), len(table) * len(table[0])
    details = "\n".join(
        f"{n} fits failed with the following error:\n{e}" for e, n in errors.items()
    )
    advice = f"Set error_score='raise' to stop at the first failure.\n\n{details}"
    if failed == total:
        raise ValueError(
            f"\nAll the {total} fits failed.\nPerhaps your model is misconfigured. {advice}"
        )
    warnings.warn(
        f"\n{failed} fits failed out of a total of {total}.\nThe score on these train-test "
        f"partitions for these parameters will be set to {error_score}.\n{advice}",
        FitFailedWarning,
        stacklevel=3,
    )


def returned_metrics(table: Table) -> list[str] | None:
    """The keys, if a single scorer gave a dict."""
    scores = (trial.scores["test"].get("score") for row in table for trial in row if trial.scores)
    return next((list(score) for score in scores if isinstance(score, dict)), None)


def cv_results(
    settings: list[dict[str, Any]],
    table: Table,
    metrics: list[str],
    sides: tuple[str, ...],
    error_score: Any,
) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for name in ("fit_time", "score_time"):
        results |= _summary(name, np.array([[getattr(t, name) for t in row] for row in table]))
    results |= _parameter_columns(settings) | {"params": settings}
    for metric in metrics:
        for side in sides:
            key = f"{side}_{metric}"
            scores = _scores(table, side, metric, error_score)
            results |= {f"split{fold}_{key}": column for fold, column in enumerate(scores.T)}
            results |= _summary(key, scores)
            means = results[f"mean_{key}"]
            if not np.isfinite(means).all():
                warnings.warn(
                    f"One or more of the {side} scores are non-finite: {means}", stacklevel=3
                )
            if side == "test":
                results[f"rank_{key}"] = _ranks(means)
    return results


def provisional_contenders(table: Table, probed: list[Trial], error_score: Any) -> list[int]:
    """Candidates that their own solver might score otherwise, and that are near the top.

    Stopping early can help as well as harm, and the `probed` trials show by about how much.
    """
    near = np.zeros(len(table), dtype=bool)
    provisional = np.array([any(trial.provisional for trial in row) for row in table])
    if provisional.any():
        scored = next(trial.scores for row in table for trial in row if trial.scores)
        for metric in returned_metrics(table) or scored["test"]:
            scores = _scores(table, "test", metric, error_score)
            best = scores[_ranks(scores.mean(axis=1)).argmin()]
            pairs = [[trial, trial.plain] for trial in probed if trial.plain]
            shifts = np.abs(np.diff(_scores(pairs, "test", metric, error_score))).ravel()
            usual = best.std() / np.sqrt(len(best)), 0.01 * abs(best.mean())
            margin = np.nanmax([*usual, *2 * shifts])  # twice, as they are from a single fold
            near |= scores.mean(axis=1) >= best.mean() - margin
    return np.flatnonzero(near & provisional).tolist()


def trial_line(params: dict[str, Any], trial: Trial, fold: str, with_scores: bool) -> str:
    """What `verbose` prints when a fit ends."""
    parts = [", ".join(f"{name}={params[name]}" for name in sorted(params)) + ";"]
    if with_scores and trial.scores:
        for metric, score in trial.scores["test"].items():
            sides = ", ".join(
                f"{side}={_shown(s[metric])}" for side, s in reversed(trial.scores.items())
            )
            parts.append(f"{metric}=" + (f"({sides})" if len(trial.scores) > 1 else _shown(score)))
    return f"[CV {fold}] END {' '.join(parts)} total time={trial.fit_time + trial.score_time:.1f}s"


def _shown(score: Any) -> str:
    return str(score) if isinstance(score, dict) else f"{score:.3f}"


def _scores(table: Table, side: str, metric: str, error_score: Any) -> np.ndarray:
    scores = [[_score(trial, side, metric, error_score) for trial in row] for row in table]
    return np.array(scores, dtype=float)


def _score(trial: Trial, side: str, metric: str, error_score: Any) -> Any:
    if trial.scores is None:
        return error_score
    scores = trial.scores[side]
    score = scores[metric] if metric in scores else scores["score"]
    return score[metric] if isinstance(score, dict) else score


def _summary(key: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"mean_{key}": values.mean(axis=1), f"std_{key}": values.std(axis=1)}


def _ranks(means: np.ndarray) -> np.ndarray:
    """Equal scores share the better rank, and NaN comes last."""
    return (np.searchsorted(np.sort(-means), -means) + 1).astype(np.int32)


def _parameter_columns(settings: list[dict[str, Any]]) -> dict[str, np.ma.MaskedArray]:
    columns = {}
    for name in dict.fromkeys(name for params in settings for name in params):
        values = {at: params[name] for at, params in enumerate(settings) if name in params}
        numeric = all(
            isinstance(value, int | float | np.number | np.bool_) for value in values.values()
        )
        dtype = np.array(list(values.values())).dtype if numeric else np.dtype(object)
        column = np.ma.MaskedArray(np.empty(len(settings), dtype=dtype), mask=True)
        for at, value in values.items():
            column[at] = value
        columns[f"param_{name}"] = column
    return columns
