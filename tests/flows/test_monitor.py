import pandas as pd
import pytest
from sklearn.metrics import f1_score, log_loss, roc_auc_score, root_mean_squared_error
from support.customers import customers
from support.prefect_runs import Prefect
from support.processes import wait_for

import foldwise
from foldwise.monitoring import performance
from foldwise.scoring import batches
from foldwise.tracking.store import open_store


@pytest.fixture
def monitor(command, customers_model):
    def run(table):
        table.to_csv("new.csv", index=False)
        return command("monitor", customers_model, "new.csv", "--json").json

    return run


def test_fresh_rows_raise_no_alert_and_their_error_is_logged(monitor, customers_model):
    table = customers(400, seed=1)
    found = monitor(table)
    assert found["alerts"] == []
    predictions = foldwise.load(customers_model).predict(table)["prediction"]
    logged = open_store().get_run(found["run_id"]).data.metrics
    assert logged["live_rmse"] == pytest.approx(
        root_mean_squared_error(table["spend"], predictions)
    )


def test_drift_is_named_logged_and_sent_as_an_event(monitor):
    table = customers(400, seed=1).drop(columns="spend")
    table["age"] += 15
    table.loc[:99, "region"] = "Mars"
    found = monitor(table)
    assert set(found["drifted"]) == {"age", "region", "prediction"}
    assert found["performance"] == {}
    drift = pd.read_csv(open_store().download_artifacts(found["run_id"], "drift.csv"), index_col=0)
    assert drift.loc["region", ["new_levels", "new_level_share"]].tolist() == ["Mars", 0.25]

    def events():
        named = {"event": {"name": ["foldwise.drift.detected"]}}
        return str(Prefect().find("events", filter=named)["events"])

    wait_for(lambda: found["run_id"] in events(), "the event")


def test_lost_accuracy_is_found_though_no_column_moved(monitor):
    table = customers(400, seed=1)
    found = monitor(table.assign(spend=table["spend"] + 12))
    assert found["drifted"] == []
    assert found["alerts"][0].startswith("rmse rose")


def test_training_rows_do_not_flatter_a_grown_table(monitor):
    found = monitor(pd.concat([customers(600), customers(100, seed=1)]))
    assert found["labelled_rows"] == 120 + 100


def test_chunks_give_the_findings_of_one_piece(monitor, monkeypatch):
    monkeypatch.setattr(performance, "MOST_VALUES_KEPT", 50)
    table = customers(300, seed=1).assign(age=lambda t: t["age"] + 15)
    table.loc[:99, "spend"] = None
    whole = monitor(table)
    monkeypatch.setattr(batches, "MOST_ROWS", 70)
    chunked = monitor(table)
    assert chunked["performance"] == pytest.approx(whole["performance"])
    assert (chunked["alerts"], chunked["labelled_rows"]) == (whole["alerts"], 200)


def test_weighted_class_scores_over_chunks_are_scikit_learns(command, monkeypatch):
    def table(seed):
        rows = customers(300, seed)
        return rows.assign(keen=rows.pop("spend") > 105, w=range(1, 301))

    settings = {"weight": "w", "explain": "none"}
    result = foldwise.train(table(0), "keen", models="logistic", overrides=settings)
    new = table(1)
    new.to_csv("new.csv", index=False)
    monkeypatch.setattr(batches, "MOST_ROWS", 70)
    scores = command("monitor", "keen", "new.csv", "--json").json["performance"]
    answers = result.predict(new)
    for name, measure, column in [
        ("log_loss", log_loss, "probability_True"),
        ("roc_auc", roc_auc_score, "probability_True"),
        ("f1", f1_score, "prediction"),
    ]:
        truth = measure(new["keen"], answers[column], sample_weight=new["w"])
        assert scores[name] == pytest.approx(truth)
