import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, root_mean_squared_error
from support.customers import customers

import foldwise
from foldwise.tracking import registry
from foldwise.tracking.store import open_store

pytestmark = pytest.mark.usefixtures("project")


def train(table, models="linear", **settings):
    return foldwise.train(table, "spend", models=models, overrides={"explain": "none", **settings})


def champion():
    version = registry.champion(open_store(), "spend")
    return version and int(version.version)


def test_only_a_model_that_is_no_worse_replaces_the_champion_and_a_rollback_undoes_it(command):
    table = customers()
    weak = train(table, features=["age"])
    assert champion() == 1
    strong = train(table)
    assert champion() == 2
    rows = table[~foldwise.load(strong.run_id).trained_on(table)]
    logged = open_store().get_run(strong.run_id).data.metrics
    assert logged["promotion_rows"] == len(rows) == 48
    for figure, result in (("promotion_challenger", strong), ("promotion_champion", weak)):
        truth = root_mean_squared_error(rows["spend"], result.predict(rows)["prediction"])
        assert logged[figure] == pytest.approx(truth)

    assert "worse than the champion" in train(table, features=["age"]).promotion.reason
    assert champion() == 2
    assert command("promote", "spend", 3).status == 0
    assert champion() == 3
    for expected in (2, 1):
        command("promote", "spend", "--rollback")
        assert champion() == expected
    assert "no earlier champion" in command("promote", "spend", "--rollback").err
    assert "versions are 1, 2, 3" in command("promote", "spend", 7).err


def test_rows_that_the_champion_was_trained_on_do_not_count():
    table = customers()
    train(table, features=["age"])
    result = train(table, **{"split.seed": 1})
    assert champion() == 1
    assert "new to both it and the champion; 30 are needed" in result.promotion.reason
    assert open_store().get_run(result.run_id).data.tags["promotion"] == result.promotion.reason


def test_the_baseline_and_the_thresholds_must_be_met(command):
    table = customers()
    noise = table.assign(spend=np.random.default_rng(0).normal(size=len(table)))
    assert "baseline" in train(noise, {"knn": {"n_neighbors": 1}}).promotion.reason
    assert "threshold 1" in train(table, promotion={"thresholds": {"mae": 1}}).promotion.reason
    assert champion() is None
    with pytest.raises(foldwise.FoldwiseError, match="foldwise promote spend 2"):
        foldwise.load("spend")
    train(table, promotion={"thresholds": {"mae": 6, "r2": 0.9}})
    assert champion() == 3


def test_a_mistyped_threshold_is_refused_before_any_model_is_made():
    with pytest.raises(foldwise.FoldwiseError, match="rmse"):
        train(customers(), promotion={"thresholds": {"rmsee": 1}})
    assert registry.registered(open_store(), "spend") is None


def test_classes_are_matched_by_label_when_a_new_one_appears():
    table = customers(600)
    bands = pd.cut(table["spend"], [0, 85, 115, 999], labels=["a", "b", "c"]).astype(str)
    table = table.assign(spend=bands)
    train(table[table["spend"] != "a"], "logistic")
    result = train(table, "logistic")
    assert result.promotion.champion
    assert "no worse" in result.promotion.reason


def test_a_test_source_supplies_the_rows_of_the_comparison():
    customers(70, seed=1).to_csv("later.csv", index=False)
    settings = {"split.test_source": {"path": "later.csv"}}
    train(customers(), features=["age"], **settings)
    assert (
        "no worse than the champion on 70 rows" in train(customers(), **settings).promotion.reason
    )


def test_without_test_rows_only_the_first_model_is_promoted():
    assert train(customers(), **{"split.test": 0}).promotion.champion
    assert "Only 0 rows" in train(customers(), **{"split.test": 0}).promotion.reason


def keen(rows):
    table = customers(rows)
    noise = np.random.default_rng(1).normal(0, 15, rows)
    return table.assign(spend=np.where(table["spend"] + noise > 135, "keen", "not"))


def test_each_model_is_compared_by_its_own_decision_rule():
    table, settings = keen(600), {"metric": "f1", "target.positive": "keen"}
    old = train(table, "logistic", features=["age"], **settings)
    new = train(table, "logistic", **settings)
    rows = table[~foldwise.load(new.run_id).trained_on(table)]
    logged = open_store().get_run(new.run_id).data.metrics
    for figure, result in (("promotion_challenger", new), ("promotion_champion", old)):
        answers = result.predict(rows)
        assert ((answers["prediction"] == "keen") != (answers["probability_keen"] > 0.5)).any()
        truth = f1_score(rows["spend"], answers["prediction"], pos_label="keen")
        assert logged[figure] == pytest.approx(truth)


@pytest.mark.parametrize("test_share", [0.2, 0])
def test_a_metric_that_a_constant_lacks_does_not_bar_promotion(test_share):
    assert train(
        keen(400), "logistic", metric="mcc", **{"split.test": test_share}
    ).promotion.champion
