"""scikit-learn's GridSearchCV on the fold-major engine."""

import time
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config, model_selection
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import get_tags, indexable
from sklearn.utils.metadata_routing import process_routing

from foldwise.search.dropin import results
from foldwise.search.dropin.candidates import CandidateBuilder, Params
from foldwise.search.dropin.scorers import Scorer, is_multiple, scorers_for
from foldwise.search.dropin.trials import FitAndScore, SearchFolds, Trial
from foldwise.search.engine import Group, group_candidates, plan, run
from foldwise.search.executor import Joblib
from foldwise.search.prepared import Folds


class GridSearchCV(model_selection.GridSearchCV):
    """An exhaustive search with the parameters, attributes and answers of scikit-learn's.

    On each fold, equal pipeline prefixes are fitted once, and candidates that differ only in a
    penalty, a number of neighbours or a number of trees share one fit. The times in
    `cv_results_` divide shared work among the candidates that shared it.
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate on every split, and refit the best if `refit` asks for it."""
        self._validate_params()
        if self._needs_stock_loop():
            return super().fit(X, y, **params)
        fit_params, split_params, score_params = self._routed(params)
        scorers = scorers_for(self.estimator, self.scoring, score_params)
        if is_multiple(self.scoring):
            self._check_refit_names(scorers)
        X, y = indexable(X, y)
        settings = list(ParameterGrid(self.param_grid))
        builder = CandidateBuilder(self.estimator, fit_params)
        built = [builder.build(setting) for setting in settings]
        data = SearchFolds(X, y, [], self.return_train_score)
        groups = group_candidates({at: pair[0] for at, pair in enumerate(built)}, data)
        if any(map(_takes_distances, groups)):
            return super().fit(X, y, **params)
        data.folds = self._folds(X, y, split_params)
        evaluate = FitAndScore([layout for _, layout in built], scorers, self.error_score)
        self._record(settings, self._search(evaluate, data, groups, settings), scorers, data.sides)
        if self.refit:
            self._refit(X, y, fit_params)
        return self

    def _needs_stock_loop(self) -> bool:
        """Callbacks expect to see each fit, and a subclass may search in its own way."""
        parts = [self, *self.get_params().values()]
        return (
            get_config()["array_api_dispatch"]
            or any(getattr(part, "_skl_callbacks", None) for part in parts)
            or type(self)._run_search is not GridSearchCV._run_search
        )

    def _routed(self, params: Params) -> tuple[Params, Params, Params]:
        """The parameters for fitting, for splitting and for scoring."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return (
                dict(routed.estimator.fit),
                dict(routed.splitter.split),
                dict(routed.scorer.score),
            )
        fit_params = {name: value for name, value in params.items() if name != "groups"}
        weight = params.get("sample_weight")
        score_params = {} if weight is None else {"sample_weight": weight}
        return fit_params, {"groups": params.get("groups")}, score_params

    def _folds(self, X: Any, y: Any, params: Params) -> Folds:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        self.n_splits_ = splitter.get_n_splits(X, y, **params)
        folds = [(np.asarray(a), np.asarray(b)) for a, b in splitter.split(X, y, **params)]
        if len(folds) != self.n_splits_:
            raise ValueError(
                "cv.split and cv.get_n_splits return inconsistent results. "
                f"Expected {self.n_splits_} splits, got {len(folds)}"
            )
        return folds

    def _search(
        self, evaluate: FitAndScore, data: SearchFolds, groups: list[Group], settings: list[Params]
    ) -> results.Table:
        n_folds, count = len(data.folds), len(settings)
        if not (fits := n_folds * count):
            raise ValueError(
                "No fits were performed. Was the CV iterator empty? Were there no candidates?"
            )
        if self.verbose:
            print(f"Fitting {n_folds} folds for each of {count} candidates, totalling {fits} fits")
        executor = Joblib(self.n_jobs, self.pre_dispatch, data.size)
        table = [[Trial(0.0)] * n_folds for _ in settings]
        probed: list[Trial] = []
        searched = groups
        while searched:
            for fold, finished in run(
                evaluate, data, plan(searched, range(n_folds), executor), executor
            ):
                for at, trial in finished.items():
                    table[at][fold] = trial
                    if self.verbose > 1:
                        turn = f"{fold + 1}/{n_folds}"
                        print(results.trial_line(settings[at], trial, turn, self.verbose > 2))
            probed = probed or [row[0] for row in table if row[0].plain]
            again = results.provisional_contenders(table, probed, self.error_score)
            searched = [alone for group in groups for alone in group.singled(again)]
        return table

    def _record(
        self,
        settings: list[Params],
        table: results.Table,
        scorers: dict[str, Scorer],
        sides: tuple[str, ...],
    ) -> None:
        results.report_failures(table, self.error_score)
        returned = results.returned_metrics(table)
        if returned is not None:
            self._check_refit_names(returned)
        self.multimetric_ = is_multiple(self.scoring) or returned is not None
        calls = {name: scorer.call for name, scorer in scorers.items()}
        self.scorer_ = calls if is_multiple(self.scoring) else calls["score"]
        self.cv_results_ = results.cv_results(
            settings, table, returned or list(scorers), sides, self.error_score
        )
        if self.refit or not self.multimetric_:
            self.best_index_ = self._chosen_by_refit() if callable(self.refit) else self._best()
            self.best_params_ = settings[self.best_index_]

    def _check_refit_names(self, metrics: Iterable[str]) -> None:
        if self.refit is not False and not callable(self.refit) and self.refit not in metrics:
            raise ValueError(
                "For multi-metric scoring, the parameter refit must be set to a scorer key or a "
                f"callable to refit the best, or else to False. {self.refit!r} was passed."
            )

    def _best(self) -> int:
        metric = self.refit if self.multimetric_ else "score"
        index = self.cv_results_[f"rank_test_{metric}"].argmin()
        self.best_score_ = self.cv_results_[f"mean_test_{metric}"][index]
        return index

    def _chosen_by_refit(self) -> int:
        index = self.refit(self.cv_results_)
        if not isinstance(index, Integral):
            raise TypeError("best_index_ returned is not an integer")
        if not 0 <= int(index) < len(self.cv_results_["params"]):
            raise IndexError("best_index_ index out of range")
        return int(index)

    def _refit(self, X: Any, y: Any, fit_params: Params) -> None:
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        start = time.perf_counter()
        best.fit(*((X,) if y is None else (X, y)), **fit_params)
        self.refit_time_ = time.perf_counter() - start
        self.best_estimator_ = best
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_


def _takes_distances(group: Group) -> bool:
    """A precomputed kernel or distance matrix has its columns split too."""
    first = group.steps[0].estimator if group.steps else group.estimators[0]
    return hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.pairwise
