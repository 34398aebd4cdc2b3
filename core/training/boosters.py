"""The portfolio's kinds of boosting. They differ on purpose, so that their errors do too."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Booster:
    encode: str
    trees: int  # of a full-length run
    rate: float
    params: dict[str, Any]
    # "kind": the target's own loss. "relative": Poisson's, if the target is skewed.
    loss: Literal["kind", "relative", "squared"] = "kind"


def _trees(leaves: int, leaf_rows: int, columns: float, **more: Any) -> dict[str, Any]:
    shape = {"num_leaves": leaves, "min_child_samples": leaf_rows, "colsample_bytree": columns}
    return {**shape, "reg_lambda": 1, **more}


PILOT = Booster("target", 100, 0.1, _trees(8, 5, 0.5, reg_lambda=3))
QUICK = Booster("codes", 250, 0.12, _trees(24, 5, 0.7))

# For a weak signal: small steps, and trees held back by random splits or samples.
RANDOM_SPLITS = Booster("target", 600, 0.04, _trees(12, 5, 0.7, extra_trees=True))
BAGGED = Booster("codes", 400, 0.04, _trees(5, 10, 0.4, reg_lambda=5, subsample=0.7))

# For a strong signal: long runs.
_LEVEL_SETS = {"cat_smooth": 20, "min_data_per_group": 20, "max_cat_to_onehot": 8}
_BALANCED = _trees(31, 3, 1.0, max_depth=6, feature_fraction_bynode=0.4, reg_lambda=3)
BALANCED = Booster("native_target", 600, 0.08, _BALANCED | _LEVEL_SETS, "relative")
FINE_BINS = Booster("codes", 700, 0.06, _trees(31, 5, 0.5, max_bin=1023), "relative")
LONG = Booster("codes", 1000, 0.1, _trees(10, 3, 0.8, max_bin=511), "squared")
SHALLOW = Booster("target", 600, 0.08, _trees(6, 5, 0.35, reg_lambda=3), "squared")
BY_LEVEL = Booster("native", 600, 0.1, _trees(31, 2, 0.9, max_cat_to_onehot=1000), "squared")
