"""Nothing about a held-out text, picture or sound reaches what is fitted for it."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import Ridge
from support.media import tone

from foldwise.features.variants import variants
from foldwise.rows import Rows
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.split import ComputeSpec
from foldwise.search.cross_predict import cross_predict
from foldwise.search.engine import Candidate
from foldwise.search.executor import executor_for
from foldwise.steps import Preparation, plan_encoding, plan_missing, plan_outliers, plan_scaling
from foldwise.target import Target

FOLDS = [(np.arange(20), np.arange(20, 30))]
SETTINGS = {
    "text": {"method": ["tfidf", "counts", "word2vec"], "dimensions": 4, "pca": ["none", 3]},
    "image": {"size": 2, "pca": ["none", 3]},
    "audio": {"pca": ["none", 3]},
}


def cell(kind, seed):
    random = np.random.default_rng(seed)
    if kind == "text":
        return " ".join(f"word{n}" for n in random.integers(0, 10 + seed, 8))
    if kind == "audio":
        return tone(f"{seed}.wav", 200 + 30 * seed, seconds=0.1)
    Image.fromarray(random.integers(0, 100 + seed, (4, 4, 3), np.uint8)).save(f"{seed}.png")
    return f"{seed}.png"


def fitted_in_the_fold(kind, cells, y):
    """Planned on all rows, as in a run."""
    recipe = Recipe(sources="data.csv", target="y", columns={"x": {kind: SETTINGS[kind]}})
    rows = Rows(pd.DataFrame({"x": cells}, dtype="str"), y)
    stages = (plan_missing, plan_outliers, plan_scaling, plan_encoding)
    plans = (stage(rows, {"x": kind}, Target("y", "regression"), recipe) for stage in stages)
    candidates = [Candidate(o.steps, Ridge()) for o in Preparation(*plans).options("linear")]
    assert len(candidates) == len(variants("x", kind, recipe))
    with executor_for(ComputeSpec(workers=1)) as executor:
        kept = range(len(candidates))
        outcomes = cross_predict(
            candidates, rows, FOLDS, n_classes=0, executor=executor, keep_models=kept
        )
    return [outcome.models[0] for outcome in outcomes]


@pytest.mark.parametrize("kind", SETTINGS)
def test_changing_held_out_cells_changes_no_prediction(kind):
    cells, y = [cell(kind, seed) for seed in range(30)], np.random.default_rng(0).random(30)
    others = [*cells[:20], None, *(cell(kind, seed) for seed in range(90, 99))]
    models = fitted_in_the_fold(kind, cells, y)
    changed = fitted_in_the_fold(kind, others, np.r_[y[:20], 1e6 * y[20:]])
    X = pd.DataFrame({"x": cells + others}, dtype="str")
    for model, other in zip(models, changed, strict=True):
        assert np.ptp(model.predict(X)) > 0
        np.testing.assert_array_equal(model.predict(X), other.predict(X))
