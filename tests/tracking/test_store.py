import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
import sqlalchemy
from support.customers import QUICK, customers, write_customers

import foldwise
from foldwise.tracking.store import FORMAT, open_store, tracking_uri


def test_a_moved_folder_keeps_its_runs_and_models(command, project, monkeypatch):
    old, new = project / "old", project / "año 100% new?"
    shutil.copytree(project / "mlruns", old / "mlruns")
    monkeypatch.chdir(old)
    first = command("train", write_customers("c.csv"), "--target", "spend", *QUICK, "--json").json
    expected = foldwise.load("spend").predict(customers(5))

    monkeypatch.chdir(old.rename(new))
    assert foldwise.load("spend").predict(customers(5)).equals(expected)
    assert "report.html" in [each.path for each in open_store().list_artifacts(first["run_id"])]
    again = command("rerun", first["run_id"], "--json").json
    assert again["same_data"] and again["same_result"]
    assert Path(again["artifacts"]).is_relative_to(new)
    assert mlflow.artifacts.list_artifacts(run_id=again["run_id"], tracking_uri=tracking_uri())
    assert {path.name for path in project.iterdir()} <= {new.name, "mlruns"}


def test_a_store_of_a_later_format_is_refused(project):
    open_store()
    with closing(sqlite3.connect("mlruns/mlflow.db")) as connection, connection:
        connection.execute("update foldwise_store set format = ?", (FORMAT + 1,))
    with pytest.raises(foldwise.FoldwiseError, match="Upgrade foldwise"):
        open_store()


def test_a_deleted_experiment_is_restored_by_its_next_run(command):
    client = open_store()
    deleted = client.create_experiment("spend", Path("mlruns/spend").absolute().as_uri())
    client.delete_experiment(deleted)
    result = command("train", write_customers("c.csv"), "--target", "spend", *QUICK, "--json").json
    assert client.get_run(result["run_id"]).info.experiment_id == deleted


def test_a_store_that_was_deleted_or_replaced_is_opened_afresh(project):
    open_store().create_registered_model("kept")
    shutil.copytree("mlruns", "backup")
    shutil.rmtree("mlruns")
    open_store().create_registered_model("other")
    assert [each.name for each in open_store().search_experiments()] == ["Default"]
    assert [each.name for each in open_store().search_registered_models()] == ["other"]
    shutil.rmtree("mlruns")
    Path("backup").rename("mlruns")
    assert [each.name for each in open_store().search_registered_models()] == ["kept"]


def test_ctrl_c_during_a_write_lets_it_finish_and_leaves_no_lock(project, ctrl_c):
    client = open_store()

    def interrupt(connection, cursor, statement, *_):
        if statement.startswith("INSERT"):
            signal.raise_signal(signal.SIGINT)

    sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            client.create_registered_model("whole")
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "after_cursor_execute", interrupt)
    with closing(sqlite3.connect("mlruns/mlflow.db", timeout=0)) as other:
        other.execute("begin exclusive")
    assert client.get_registered_model("whole").name == "whole"
