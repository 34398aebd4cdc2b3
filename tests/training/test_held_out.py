import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_validate
from support.library import study_of
from support.signals import mixed_table


@pytest.mark.parametrize("seed", range(3))
def test_the_training_score_of_a_heavy_tailed_target_is_that_of_all_rows(seed):
    table = mixed_table(rows=5000, seed=seed)[["x", "y"]]
    table["y"] += np.random.default_rng(seed).standard_t(2.2, len(table))
    study = study_of(table, "y", models="linear", metric="mse")
    train = study.split.train
    peer = cross_validate(
        LinearRegression(),
        train.X,
        train.y,
        cv=study.split.folds,
        scoring="neg_mean_squared_error",
        return_train_score=True,
    )
    assert study.selection.best.train_score == pytest.approx(-peer["train_score"].mean(), rel=2e-3)


@pytest.mark.parametrize(
    ("kind", "metric"), [("multiclass", "balanced_accuracy"), ("binary", "f1")]
)
def test_one_held_out_row_is_judged_by_the_plain_rule(kind, metric):
    split = {"test": 0, "validation": 0.02, "time": "day"}
    table = mixed_table(kind, rows=30).assign(day=range(30))
    study = study_of(table, "y", models={"logistic": {"C": 1}}, metric=metric, split=split)
    assert len(study.selection.scored) == 1
    assert study.selection.best.mean in (0, 1)
