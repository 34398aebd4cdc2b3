import numpy as np
import pytest
from support.library import study_of
from support.signals import mixed_table, target_of

from foldwise.search.executor import Threads
from foldwise.training import final


@pytest.mark.parametrize("kind", ["regression", "count", "multiclass"])
def test_a_booster_on_all_cores_is_the_booster_of_one(kind, monkeypatch):
    models = {"linear": {}, "boosting": {"n_estimators": 3, "subsample": 0.8, "num_leaves": 4}}
    study = study_of(mixed_table(kind, rows=4000), target_of(kind), models=models)
    linear, boosting = study.selection.entries[1:]
    members, split = [(boosting, 0.7), (linear, 0.3)], study.split
    on_one = final.refit(members, split.target, split.train, Threads(2))
    monkeypatch.setattr(final, "ROWS_FOR_THREADED_BOOSTING", 0)
    on_all = final.refit(members, split.target, split.train, Threads(2))
    assert on_all.chains[0].estimator.booster_.params["num_threads"] == 2
    assert on_all.chains[0].estimator.n_jobs == 1
    np.testing.assert_array_equal(on_all.predict(split.test.X), on_one.predict(split.test.X))
