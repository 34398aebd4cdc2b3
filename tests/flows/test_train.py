import asyncio
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from support.customers import QUICK, customers, write_customers
from support.flows import working_in
from support.prefect_runs import Prefect
from support.processes import wait_for

import foldwise
from foldwise.services.session import session
from foldwise.tracking.store import open_store

STAGES = {
    *("ingest", "combine", "validate", "split", "handle_missing", "handle_outliers", "normalize"),
    *("encode", "search", "evaluate", "explain", "log", "promote"),
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, shared_servers):
    with working_in(tmp_path_factory.mktemp("trained"), shared_servers) as folder:
        write_customers("customers.csv")
        models = {"ridge": {"alpha": [0.1, 100]}, "knn": {"n_neighbors": [3, 9]}}
        return folder, foldwise.train("customers.csv", "spend", models=models)


@pytest.fixture
def result(first_run, shared_servers):
    with working_in(first_run[0], shared_servers):
        yield first_run[1]


def test_mlflow_holds_a_parent_a_child_for_each_family_and_the_files(result):
    client = open_store()
    parent = client.get_run(result.run_id)
    children = client.search_runs(
        [parent.info.experiment_id], f"tags.`mlflow.parentRunId` = '{result.run_id}'"
    )
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    table = pd.read_csv(result.artifacts / "cv_results.csv")
    best = table.groupby("model")["mean"].min().to_dict()
    assert {c.data.params["model"]: c.data.metrics["cv_rmse"] for c in children} == pytest.approx(
        best
    )
    assert parent.data.params["param_alpha"] == "0.1"
    assert parent.data.tags["library.pandas"] == pd.__version__
    scored = pd.read_parquet(result.artifacts / "predictions.parquet")
    truth = root_mean_squared_error(scored["actual"], scored["prediction"])
    assert parent.data.metrics["test_rmse"] == pytest.approx(truth)
    files = {each.path for each in client.list_artifacts(result.run_id)}
    assert {"report.html", "effects.csv", "recipe.yaml", "schema.yaml", "rejected.csv"} <= files


def test_prefect_holds_the_stages_their_graph_and_a_link(result):
    prefect = Prefect()
    run = open_store().get_run(result.run_id)
    flow_run = run.data.tags["prefect.flow_run_id"]
    assert prefect.run(flow_run)["name"] == run.info.run_name
    done = lambda: [t for t in prefect.tasks(flow_run) if t["state_type"] == "COMPLETED"]  # noqa: E731
    wait_for(lambda: len(done()) == len(STAGES), "every task")
    tasks = {task["name"].split()[0]: task for task in done()}
    assert set(tasks) == set(result.seconds) == STAGES
    upstream = {
        source["id"] for inputs in tasks["search"]["task_inputs"].values() for source in inputs
    }
    assert {tasks["split"]["id"], tasks["encode"]["id"]} <= upstream
    shown = {artifact["description"]: artifact["data"] for artifact in prefect.artifacts(flow_run)}
    assert shown["Progress"] == 100
    assert "240 rows read" in shown["Validation"]
    assert "ridge" in shown["Leaderboard"]
    assert result.run_id in shown["MLflow run"]
    assert "regression" in prefect.log(flow_run)


def test_plain_mlflow_scores_raw_rows_in_a_fresh_process(result, tmp_path):
    rows = customers(4, seed=1).drop(columns="spend").assign(extra=1).iloc[:, ::-1]
    rows["children"] = pd.array([0, None, 2, 1], dtype="Int64")
    rows["region"] = pd.Categorical(["NA", "Mars", None, "EU"])
    rows.to_pickle(tmp_path / "rows.pkl")
    script = (
        "import sys, mlflow, pandas; model = mlflow.pyfunc.load_model(sys.argv[1]);"
        "rows = pandas.read_pickle('rows.pkl');"
        "print([model.predict(r)['prediction'].tolist() for r in (rows, rows[1:2])])"
    )
    command = [sys.executable, "-c", script, result.model_uri]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    batch, single = json.loads(done.stdout)
    assert batch == pytest.approx(result.predict(rows)["prediction"].tolist())
    assert single == pytest.approx(batch[1:2])


@pytest.mark.parametrize(
    "name", ["spend", "{run}", "runs:/{run}/model", "models:/spend@champion", "spend/1", "{uri}"]
)
def test_every_way_of_naming_a_model_finds_it(result, name):
    model = foldwise.load(name.format(run=result.run_id, uri=result.model_uri))
    fresh = customers(50, seed=2)
    assert root_mean_squared_error(fresh["spend"], model.predict(fresh)["prediction"]) < 7


@pytest.mark.parametrize(
    ("name", "message"),
    [("spnd", "Did you mean 'spend'"), ("0" * 32, "no run"), ("spend/9", "not found")],
)
def test_an_unknown_model_gets_a_message(result, name, message):
    with pytest.raises(foldwise.FoldwiseError, match=message):
        foldwise.load(name)


def test_a_dataframe_trains_under_a_running_event_loop_as_in_a_notebook(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_RUN_ID", "0" * 32)
    table = customers(3000)
    table["keen [y/n]"] = np.where(table.pop("spend") > 105, 1, -1)
    table["note"] = "x" * 200  # together, more than Prefect takes as a parameter

    async def cell(target):
        return foldwise.train(table, target, models="logistic", overrides={"explain": "none"})

    with pytest.raises(foldwise.FoldwiseError, match="no column 'absent'"):
        asyncio.run(cell("absent"))
    result = asyncio.run(cell("keen [y/n]"))
    predictions = foldwise.load(result.run_id).predict(table)["prediction"]
    assert (predictions == table["keen [y/n]"]).mean() > 0.9


def test_a_failed_run_is_recorded_with_its_cause_in_both_tools(command):
    outcome = command("train", write_customers("customers.csv"), "--target", "spent")
    assert outcome.status == 1
    client = open_store()
    [run] = client.search_runs([client.get_experiment_by_name("spent").experiment_id])
    assert run.info.status == "FAILED"
    assert "Did you mean 'spend'" in run.data.tags["error"]
    state = Prefect().run(run.data.tags["prefect.flow_run_id"])["state"]
    assert state["type"] == "FAILED"
    assert "Did you mean 'spend'" in state["message"]


def test_a_password_reaches_neither_tool_nor_the_terminal(command):
    url = "postgresql://ann:hunter2secret@127.0.0.1:99999/shop"
    outcome = command("train", url, "--target", "y", "--set", "sources.data.table=orders")
    assert outcome.status == 1
    client, prefect = open_store(), Prefect()
    [run] = client.search_runs([client.get_experiment_by_name("y").experiment_id])
    flow_run = run.data.tags["prefect.flow_run_id"]
    recorded = [outcome, run.data, prefect.run(flow_run), prefect.log(flow_run)]
    assert "hunter2secret" not in str(recorded)
    assert "127.0.0.1" in prefect.run(flow_run)["parameters"]["data"]


def test_rerun_says_whether_data_and_result_are_the_same(command):
    first = command(
        "train", write_customers("customers.csv"), "--target", "spend", *QUICK, "--json"
    )
    again = command("rerun", first.json["run_id"], "--json").json
    assert (again["same_data"], again["same_result"]) == (True, True)
    assert again["run_id"] != first.json["run_id"]
    write_customers(Path("customers.csv"), seed=1)
    assert "data is different, and the result is different" in command("rerun", again["run_id"]).out


def test_a_picture_that_changes_under_its_name_is_other_data(project):
    image = pytest.importorskip("PIL.Image")
    table = pd.DataFrame({"file": [f"{n}.png" for n in range(40)], "shade": np.arange(40) + 0.5})
    table.to_csv("pictures.csv", index=False)
    for n, name in enumerate(table["file"]):
        image.new("L", (2, 2), 5 * n).save(name)

    def identity():
        settings = {"columns.file.type": "image", "explain": "none"}
        result = foldwise.train("pictures.csv", "shade", models="ridge_auto", overrides=settings)
        tags = open_store().get_run(result.run_id).data.tags
        return result.data_digest, tags["foldwise.fingerprint"]

    before = identity()
    Path("3.png").touch()
    assert identity() == before
    image.new("L", (2, 2), 255).save("3.png")
    assert set(identity()).isdisjoint(before)


def test_a_secret_block_fills_in_a_source(command):
    from prefect.blocks.system import Secret

    with session("foldwise.tasks.secrets"):
        Secret(value=str(write_customers(Path("hidden.csv").absolute()))).save("where", True)
    found = command("train", "${secret:where}", "--target", "spend", *QUICK, "--json")
    assert found.json["rows"]["read"] == 240
    assert "no Secret block 'absent'" in command("train", "${secret:absent}", "--target", "y").err
