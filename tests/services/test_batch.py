"""`predict` and `monitor` with no Prefect server named, and what `up` makes of their notes."""

import signal
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from support.customers import QUICK, customers, write_customers
from support.prefect_runs import Prefect
from support.processes import finish, start, wait_for, working_in_folder

import foldwise
from foldwise.flows.noted import record_noted_runs
from foldwise.services.session import session
from foldwise.tracking.store import open_store


@pytest.fixture
def typed(command, monkeypatch):
    command("train", write_customers("customers.csv"), "--target", "spend", *QUICK)

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.delenv("PREFECT_API_URL")
            return command(*arguments)

    return run


def recorded():
    """The flow runs that the notes become, by the name of their state."""
    names = [path.stem for path in Path(".foldwise/notes").iterdir()]
    with session("foldwise.flows.noted"):
        record_noted_runs()
    assert not any(Path(".foldwise/notes").iterdir())
    runs = Prefect().find("flow_runs", flow_runs={"name": {"any_": names}})
    assert len(runs) == len(names)
    return {run["state_name"]: run for run in runs}


def test_the_command_starts_no_prefect_server_and_its_run_is_recorded_later(typed, project):
    rows = customers(20, seed=1)
    rows.to_csv("new.csv", index=False)
    finish(start(project, "predict", "spend", "new.csv", "--out", "out.csv"))
    expected = foldwise.load("spend").predict(rows)["prediction"].tolist()
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx(expected)
    mistyped = start(project, "predict", "spnd", "new.csv", "--out", "out.csv").communicate()[1]
    assert mistyped == "Error: There is no run or model 'spnd'. Did you mean 'spend'?\n"
    assert not Path(".foldwise/prefect").exists()
    assert working_in_folder(project) == []

    ended = datetime.now(UTC)
    runs = recorded()
    assert runs["Completed"]["parameters"] == {"model": "spend", "data": "new.csv"}
    assert runs["Completed"]["state"]["message"].startswith(
        "Wrote 20 predictions of models:/spend/1"
    )
    assert datetime.fromisoformat(runs["Completed"]["expected_start_time"]) < ended
    assert "Did you mean 'spend'" in runs["Failed"]["state"]["message"]


def test_drift_is_recorded_with_its_event_and_links_both_ways(typed):
    customers(seed=1).eval("age = age + 20").to_csv("new.csv", index=False)
    found = typed("monitor", "spend", "new.csv", "--json").json
    assert "age" in found["drifted"]
    flow_run, prefect = recorded()["Drifted"]["id"], Prefect()
    assert open_store().get_run(found["run_id"]).data.tags["prefect.flow_run_id"] == flow_run
    assert found["run_id"] in prefect.artifacts(flow_run)[0]["data"]
    named = {"event": {"name": ["foldwise.drift.detected"]}}
    wait_for(lambda: found["run_id"] in str(prefect.find("events", filter=named)), "the event")


def test_sigterm_removes_the_draft_and_the_run_counts_as_crashed(typed, command, monkeypatch):
    monkeypatch.setattr("os.fsync", stop_once_drafted)
    assert typed("predict", "spend", "customers.csv", "--out", "out.csv").status == 130
    assert not list(Path().glob(".*.partial")) and not Path("out.csv").exists()
    assert command("promote", "spend", 1).status == 0
    assert list(recorded()) == ["Crashed"]


def stop_once_drafted(_):
    if list(Path().glob(".*.partial")):
        signal.raise_signal(signal.SIGTERM)
