"""Real processes, killed with SIGKILL."""

import random
import signal
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from prefect.runtime import flow_run
from support.customers import QUICK, customers, write_customers
from support.flows import SERVER_VARIABLES
from support.prefect_runs import Prefect
from support.processes import finish, start, wait_for, working_in_folder

import foldwise
from foldwise.tracking.store import open_store
from foldwise.training import stages

TRAIN = ("train", "customers.csv", "--target", "spend")


@pytest.fixture
def on_shared_server(project, shared_servers):
    write_customers("customers.csv")
    return lambda *arguments: start(project, *arguments, env=shared_servers[0])


def all_runs():
    client = open_store()
    return client.search_runs([each.experiment_id for each in client.search_experiments()])


def marks():
    return [folder.name for folder in Path(".foldwise/running").glob("*/")]


def test_kills_at_random_points_lose_nothing(on_shared_server, command):
    assert command(*TRAIN, *QUICK).status == 0
    rows = customers(20, seed=1)
    expected = foldwise.load("spend").predict(rows)
    write_customers("new.csv", 100_000, seed=2)
    score = ("predict", "spend/1", "new.csv", "--out", "out.csv")
    assert command(*score).status == 0
    output = Path("out.csv").read_bytes()

    rng, killed = random.Random(0), []
    # Each kill follows a sign of a later stage, so that all are reached on a machine of any speed.
    training = (*TRAIN, *QUICK)
    for arguments, sign, longest_pause in [
        (training, ".foldwise/running/*/", 0.3),
        (training, ".foldwise/checkpoints/*/", 0.3),
        (training, ".foldwise/running/*/artifacts", 0.3),
        (training, ".foldwise/running/*/foldwise", 0.05),
        (training, ".foldwise/running/*/model/MLmodel", 0.15),
        (score, ".*.partial", 0.3),
    ]:
        process = on_shared_server(*arguments)
        while not any(Path().glob(sign)) and process.poll() is None:
            time.sleep(0.005)
        killed += marks()
        time.sleep(rng.uniform(0, longest_pause))
        process.kill()
        process.communicate()
        assert foldwise.load("spend").predict(rows).equals(expected)
        assert Path("out.csv").read_bytes() == output
        assert command("promote", "spend", 1).status == 0  # any command will do
        assert marks() == list(Path().glob(".*.partial")) == []

    statuses = [run.info.status for run in all_runs()]
    assert "KILLED" in statuses
    assert set(statuses) == {"FINISHED", "KILLED"}
    prefect = Prefect()
    flow_runs = prefect.find("flow_runs", flow_runs={"name": {"any_": killed}})
    assert {"CRASHED"} <= {run["state_type"] for run in flow_runs} <= {"CRASHED", "COMPLETED"}
    for version in open_store().search_model_versions():
        assert foldwise.load(f"spend/{version.version}").predict(rows).equals(expected)
    assert command(*training).status == 0


def test_a_search_that_was_killed_resumes_from_its_finished_work(on_shared_server, command):
    grid = "models={counted: {estimator: 'support.faults:Counted', variant: [1, 2, 3, 4]}}"
    arguments = (*TRAIN, "--set", grid, "--set", "explain=none", "--set", "compute.workers=1")

    def fits_of_a_whole_run():
        Path("fits").unlink(missing_ok=True)
        return command(*arguments, "--json").json["best"], len(Path("fits").read_text())

    best, unbroken = fits_of_a_whole_run()
    Path("fits").unlink()
    Path("kill_at").write_text("17")
    assert on_shared_server(*arguments).wait() == -signal.SIGKILL
    Path("kill_at").unlink()
    resumed_best, resumed = fits_of_a_whole_run()
    assert resumed_best == best
    assert resumed <= unbroken - 12
    assert not any(Path(".foldwise/checkpoints").iterdir())


def test_ctrl_c_is_recorded_at_once(on_shared_server, ctrl_c):
    process = on_shared_server(*TRAIN, "--set", "models={s: {estimator: 'support.faults:Stuck'}}")
    wait_for(Path("stuck").exists, "the search")
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[1].endswith("Interrupted.\n")
    [run] = all_runs()
    assert run.info.status == "KILLED"
    assert Prefect().ended(run.data.tags["prefect.flow_run_id"])["type"] == "CRASHED"


def test_a_command_stops_when_its_run_is_cancelled_in_prefect(command, monkeypatch):
    monkeypatch.setattr("foldwise.tasks.progress._SECONDS_BETWEEN_UPDATES", 0)
    plan = stages.encode

    def plan_and_cancel(split):
        Prefect().cancel(flow_run.id)
        return plan(split)

    monkeypatch.setattr(stages, "encode", plan_and_cancel)
    write_customers("customers.csv")
    assert "cancelled" in command(*TRAIN, *QUICK).err
    [run] = all_runs()
    assert run.info.status == "KILLED"
    assert Prefect().ended(run.data.tags["prefect.flow_run_id"])["type"] == "CANCELLED"


def test_a_full_disk_fails_the_run_and_spares_the_champion(command, monkeypatch):
    write_customers("customers.csv")
    command(*TRAIN, *QUICK)
    expected = foldwise.load("spend").predict(customers(5))
    with monkeypatch.context() as patch:
        patch.setattr("cloudpickle.dump", lambda *_: Path("/dev/full").write_text("x"))
        outcome = command(*TRAIN, *QUICK)
    assert outcome.status == 1
    assert "No space left" in outcome.err
    [failed] = [run for run in all_runs() if run.info.status == "FAILED"]
    assert "No space left" in failed.data.tags["error"]
    assert len(open_store().search_model_versions()) == 1
    assert foldwise.load("spend").predict(customers(5)).equals(expected)
    models = open_store().search_logged_models([failed.info.experiment_id])
    assert sorted(str(model.status) for model in models) == ["FAILED", "READY"]


def test_first_runs_survive_a_kill_and_each_other_and_leave_no_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in SERVER_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    write_customers("customers.csv")
    for database in (".foldwise/prefect/prefect", "mlruns/mlflow"):
        if Path(f"{database}.db").exists() and not Path(f"{database}.unfinished").exists():
            continue
        process = start(tmp_path, *TRAIN, *QUICK)
        while not (Path(f"{database}.db").exists() and Path(f"{database}.db").stat().st_size):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
        process.communicate()
        wait_for(lambda: not working_in_folder(tmp_path), "the end of the server")

    with socket.socket() as proxy:  # bound, but not listening
        proxy.bind(("127.0.0.1", 0))
        stray = {"MLFLOW_RUN_ID": "0" * 32, "no_proxy": "", "NO_PROXY": ""}
        stray["http_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        for process in [start(tmp_path, *TRAIN, *QUICK, env=stray) for _ in range(4)]:
            finish(process)
    assert working_in_folder(tmp_path) == []
    parents = [run.data.tags.get("mlflow.parentRunId") for run in all_runs()]
    own = [run.info.run_id for run in all_runs() if "mlflow.parentRunId" not in run.data.tags]
    assert [parents.count(run_id) for run_id in own] == [2, 2, 2, 2]
    assert {run.info.status for run in all_runs()} == {"FINISHED"}
    assert sorted(int(v.version) for v in open_store().search_model_versions()) == [1, 2, 3, 4]
    with closing(sqlite3.connect(".foldwise/prefect/prefect.db")) as prefect:
        states = prefect.execute("select state_type, count(*) from task_run group by 1").fetchall()
    assert states == [("COMPLETED", 4 * 13)]
