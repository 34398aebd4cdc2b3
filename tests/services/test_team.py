"""A team's servers: stock `mlflow server` on PostgreSQL, and a Prefect work pool."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from mlflow import MlflowClient
from support.customers import customers, write_customers
from support.postgres import postgres_server
from support.prefect_runs import Prefect
from support.processes import free_port, wait_for

import foldwise
from foldwise.sources.sql import parse_url


def answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
def team_mlflow(project, tmp_path_factory, monkeypatch):
    with postgres_server() as database:
        url = f"http://127.0.0.1:{(port := free_port())}"
        store = parse_url(database).render_as_string(hide_password=False)
        server = subprocess.Popen(
            [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"],
            cwd=tmp_path_factory.mktemp("team"),
            env=os.environ
            | {"MLFLOW_BACKEND_STORE_URI": store, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        )
        try:
            wait_for(lambda: answers(f"{url}/health"), "the MLflow server")
            monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
            yield MlflowClient(url, url)
        finally:
            for process in [*psutil.Process(server.pid).children(), server]:
                process.terminate()
            server.wait()


def test_a_pool_worker_and_a_command_both_record_to_the_teams_servers(team_mlflow, command):
    write_customers("customers.csv")
    Path("team.yaml").write_text("{sources: customers.csv, target: spend, models: linear}")
    first = command("train", "team.yaml", "--json").json
    assert first["model_uri"].startswith("models:/")
    assert Path(first["artifacts"], "report.html").is_file()

    prefect = Prefect()
    assert "no work pool" in command("up", "team.yaml", "--pool", "team").err
    worker = [Path(sys.executable).with_name("prefect"), "worker", "start", "--pool", "team"]
    subprocess.run([*worker, "--type", "process", "--run-once"], check=True)  # creates the pool
    assert command("up", "team.yaml", "--pool", "team").status == 0
    run_id = prefect.trigger("train/team")
    subprocess.run([*worker, "--run-once"], check=True)
    assert prefect.ended(run_id)["type"] == "COMPLETED"

    champion = team_mlflow.get_model_version_by_alias("team", "champion")
    assert team_mlflow.get_run(champion.run_id).data.tags["prefect.flow_run_id"] == run_id
    rows = customers(20, seed=1)
    assert (foldwise.load("team").predict(rows)["prediction"] - rows["spend"]).abs().max() < 20
    assert not Path("mlruns/team").exists()
    assert len(list(Path(".foldwise/models").iterdir())) == 2  # one copy of each version


@pytest.mark.parametrize("variable", ["PREFECT_API_URL", "MLFLOW_TRACKING_URI"])
def test_a_server_that_is_down_gets_a_message(command, monkeypatch, variable):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as reserved:  # bound, but not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        monkeypatch.setenv(variable, f"http://ann:hunter2secret@{address}/api")
        outcome = command("train", write_customers("customers.csv"), "--target", "spend")
    assert outcome.status == 1
    assert address in outcome.err
    assert "hunter2secret" not in outcome.err
