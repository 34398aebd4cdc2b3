import numpy as np
import pytest
from support.library import study_of
from support.signals import mixed_table, target_of

MEMBERS = {"ridge": {}, "knn": {}, "spline": {}, "ensemble": {}}


def leaders(study):
    return {entry.model: entry for entry in study.selection.leaders}


def test_on_pure_noise_the_ensemble_does_not_beat_the_baseline():
    tables = (mixed_table(rows=120, seed=seed, signal=0) for seed in range(10))
    found = [leaders(study_of(table, "y", models=MEMBERS)) for table in tables]
    assert np.mean([each["ensemble"].mean / each["baseline"].mean for each in found]) >= 1


def test_it_wins_only_with_a_better_score_than_every_single_model():
    selection = study_of(mixed_table(rows=150), "y", models=MEMBERS).selection
    assert selection.best is selection.leaders[0]
    assert selection.best.model == "spline"  # the truth is additive, so a blend has nothing to add


@pytest.mark.parametrize(
    ("split", "models_each"), [({}, 5), ({"time": "t"}, 1), ({"validation": 0.4}, 1)]
)
def test_fold_models_are_averaged_under_shuffled_folds_only(split, models_each):
    table = mixed_table(rows=900).assign(t=np.arange(900))
    table["y"] += 3 * np.sign(table.x) * (table.group == "a")
    models = {"spline": {}, "knn": {"n_neighbors": [2]}, "ensemble": {}}
    study = study_of(table, "y", models=models, split=split, features=["x", "z", "group"])
    assert study.selection.best.model == "ensemble"
    assert len(study.model.chains) == models_each * len(study.selection.members)
    assert sum(study.model.weights) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["regression", "count", "binary", "multiclass", "ordinal"])
def test_the_default_portfolio_keeps_simple_models_and_its_score_holds_on_new_rows(kind):
    study = study_of(mixed_table(kind, rows=400), target_of(kind))
    found, best = leaders(study), study.selection.best
    assert {"baseline", "spline", "kernel", "boosting", "ensemble"} < found.keys()
    _, y, prediction, _ = study.predictor.labelled(mixed_table(kind, rows=2000, seed=1))
    assert abs(study.split.metric.score(y, prediction) - best.mean) < 3 * best.se
    assert best.mean < 0.7 * found["baseline"].mean
