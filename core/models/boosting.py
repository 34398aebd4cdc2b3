"""Gradient-boosted trees, through LightGBM."""

from foldwise.models.cumulative import order_aware
from foldwise.models.family import EVERY_KIND, Family, Grid, Params, Parts, Problem, register
from foldwise.models.parameters import refuse_unknown

# LightGBM takes any name and ignores those it does not know, so ours are listed.
_BEYOND_SCIKIT_LEARN = [
    *("extra_trees", "max_bin", "path_smooth", "linear_tree", "monotone_constraints"),
    *("cat_smooth", "cat_l2", "max_cat_to_onehot", "min_data_per_group", "max_cat_threshold"),
    *("feature_fraction_bynode", "poisson_max_delta_step", "tweedie_variance_power"),
    *("max_delta_step", "alpha", "data_sample_strategy"),
]


def _build(problem: Problem, params: Params) -> Parts:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = LGBMClassifier if problem.target.n_classes else LGBMRegressor
    refuse_unknown(params, [*model().get_params(), *_BEYOND_SCIKIT_LEARN])
    defaults: Params = {
        "learning_rate": 0.05,
        "min_child_samples": min(20, max(2, problem.rows // 20)),
        "random_state": problem.seed,
        "subsample_freq": int("subsample" in params),
        # One thread and a fixed layout give one result for one seed on any machine size.
        "n_jobs": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    if problem.target.kind == "count":
        defaults["objective"] = "poisson"
    estimator = model(**defaults | params)
    nominal = params.get("objective") == "multiclass"
    return (), estimator if nominal else order_aware(estimator, problem.target)


def _grid(problem: Problem) -> Grid:
    return {"num_leaves": [6, 31], "n_estimators": [25, 50, 100, 200, 400]}


_COMPLEXITY = {"n_estimators": 1, "num_leaves": 1, "max_depth": 1, "learning_rate": 1}
register(Family("boosting", EVERY_KIND, "boosting", _build, _grid, _COMPLEXITY, 8))
