"""One `foldwise up`, used as a person would use it. The tests follow on from each other."""

import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient
from support.customers import customers, write_customers
from support.prefect_runs import Prefect
from support.processes import finish, free_port, start, wait_for, working_in_folder

RECIPE = """
sources: customers.csv
target: spend
models: linear
explain: none
score: {source: new.csv, out: scored.csv}
monitor: {source: new.csv, retrain: true}
"""
SCHEDULED = RECIPE + "name: shop\nschedule: {cron: '0 6 * * *', timezone: Asia/Tokyo}"
STUCK = "models={stuck: {estimator: 'support.faults:Stuck'}}"


class Up:
    def __init__(self, folder, auth=""):
        self.folder, self.ports = folder, (free_port(), free_port())
        self.prefect = Prefect(f"http://127.0.0.1:{self.ports[0]}/api", auth)
        self.env = {"FOLDWISE_AUTH": auth}
        self.process = None

    def start(self):
        ports = ("--prefect-port", self.ports[0], "--mlflow-port", self.ports[1])
        with (self.folder / "up.log").open("a") as log:
            self.process = start(self.folder, "up", "shop.yaml", *ports, env=self.env, stderr=log)
        self.links = [self.process.stdout.readline().split()[-1] for _ in range(2)]

    @property
    def mlflow(self):
        return MlflowClient(*[f"http://127.0.0.1:{self.ports[1]}"] * 2)

    def run(self, deployment, **parameters):
        run_id = self.prefect.trigger(deployment, **parameters)
        return wait_for(lambda: self.prefect.ended(run_id), f"the end of {deployment}")

    def stuck_run(self):
        """A run that is in the middle of its search, and stays there."""
        (self.folder / "stuck").unlink(missing_ok=True)
        run_id = self.prefect.trigger("train/shop", overrides=[STUCK])
        wait_for((self.folder / "stuck").exists, "the search")
        return run_id

    def mlflow_status(self, run_id):
        experiment = self.mlflow.get_experiment_by_name("shop").experiment_id
        [run] = self.mlflow.search_runs([experiment], f"tags.`prefect.flow_run_id` = '{run_id}'")
        return run.info.status


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    write_customers(folder / "customers.csv")
    write_customers(folder / "new.csv", seed=1)
    (folder / "shop.yaml").write_text(SCHEDULED)
    finish(start(folder, "train", "shop.yaml"))
    service = Up(folder)
    service.start()
    yield service
    service.process.terminate()
    service.process.communicate()


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=chromium, args=[offline])
        context = browser.new_context(viewport={"width": 1900, "height": 1000})
        context.set_default_timeout(60_000)
        yield context.new_page()
        browser.close()


def test_a_run_from_the_form_leads_to_mlflow_where_it_compares_with_an_earlier_one(up, page):
    [earlier] = up.prefect.find("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})
    assert len(up.prefect.tasks(earlier["id"])) == 13
    page.goto(up.links[0])
    page.get_by_role("link", name="any-table").click()
    page.wait_for_url("**/deployment/**")
    page.goto(page.url.partition("?")[0] + "/run")
    for field, text in {"data": "customers.csv", "target": "spend", "models": "knn"}.items():
        page.get_by_role("textbox", name=field).fill(text)
    page.get_by_role("button", name="Add item").click()
    page.get_by_role("tabpanel", name="Form").get_by_role("textbox").last.fill("name=shop")
    page.get_by_role("button", name="Submit").click()
    [run] = wait_for(lambda: up.prefect.runs_of("train/any-table"), "the submitted run")
    assert wait_for(lambda: up.prefect.ended(run["id"]), "its end")["type"] == "COMPLETED"
    name = up.prefect.run(run["id"])["name"]

    page.goto(up.links[0].replace("deployments", f"runs/flow-run/{run['id']}"))
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_role("link", name=re.compile("MLflow run")).click()
    page.goto(page.get_by_role("link", name="Open this run in MLflow").get_attribute("href"))
    back = page.get_by_role("link", name="Open this run in Prefect").get_attribute("href")
    assert back.endswith(run["id"])
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("cv_results.csv").click()
    page.get_by_text("param_n_neighbors").first.wait_for()
    page.get_by_text("figures", exact=True).click()
    page.get_by_text(re.compile(r"\.svg$")).first.click()
    shown = "[...document.images].some(i => i.src.startsWith('blob:') && i.clientWidth > 200)"
    page.wait_for_function(shown)

    page.goto(up.links[1])
    page.reload()
    page.get_by_role("columnheader", name="test_rmse").first.wait_for()
    names = page.get_by_role("link", name=re.compile(r"-\d{8}-\d{6}-"))
    names.nth(1).wait_for()
    assert names.all_inner_texts() == [earlier["name"], name]  # the better, though older, first
    page.get_by_role("checkbox", name="Select all runs").check()
    page.get_by_role("link", name="Compare").or_(
        page.get_by_role("button", name="Compare", exact=True)
    ).first.click()
    page.get_by_text("Comparing 2 Runs").first.wait_for()
    assert page.get_by_role("row", name=re.compile("^model ")).first.inner_text().split() in (
        ["model", "linear", "knn"],
        ["model", "knn", "linear"],
    )


def test_requests_that_collide_in_prefects_database_all_succeed(up):
    deployment = up.prefect.call("GET", "/deployments/name/train/any-table")["id"]
    far_off = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}

    def submit(number):
        body = {"name": str(number), "state": far_off}
        return up.prefect.call("POST", f"/deployments/{deployment}/create_flow_run", body)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(submit, range(12)))
    waiting = [r for r in up.prefect.runs_of("train/any-table") if r["state_type"] == "SCHEDULED"]
    assert sorted(int(run["name"]) for run in waiting) == list(range(12))


def test_other_origins_and_names_are_refused(up):
    for port, path in zip(up.ports, ("/api/health", "/health"), strict=True):
        url = f"http://127.0.0.1:{port}{path}"
        assert httpx.get(url).status_code == 200
        for header in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "a.test"}):
            assert httpx.get(url, headers=header).status_code == 403
    listening = {
        connection.laddr.ip
        for process in working_in_folder(up.folder)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}


def test_the_recipes_schedule_is_registered_in_its_time_zone(up):
    due = wait_for(
        lambda: [r for r in up.prefect.runs_of("train/shop") if r["auto_scheduled"]], "runs"
    )
    assert {pd.Timestamp(run["expected_start_time"]).tz_convert("UTC").hour for run in due} == {21}


def test_scoring_then_drift_that_asks_for_a_new_model(up):
    assert up.run("score/shop")["type"] == "COMPLETED"
    assert len(pd.read_csv(up.folder / "scored.csv")) == 240
    customers(seed=1).eval("age = age + 20").to_csv(up.folder / "new.csv", index=False)
    assert up.run("monitor/shop")["name"] == "Drifted"
    [asked] = [run for run in up.prefect.runs_of("train/shop") if not run["auto_scheduled"]]
    assert wait_for(lambda: up.prefect.ended(asked["id"]), "retraining")["type"] == "COMPLETED"


def test_runs_of_a_recipe_wait_for_each_other_and_a_cancel_is_recorded_in_both_tools(up):
    first = up.stuck_run()
    second = up.prefect.trigger("train/shop")
    waiting = lambda: up.prefect.run(second)["state_name"] == "AwaitingConcurrencySlot"  # noqa: E731
    wait_for(waiting, "the second run waiting")
    up.prefect.call("DELETE", f"/flow_runs/{second}")
    up.prefect.cancel(first)
    assert wait_for(lambda: up.prefect.ended(first), "the cancel")["type"] == "CANCELLED"
    wait_for(lambda: up.mlflow_status(first) == "KILLED", "the killed run")


def test_after_a_kill_nothing_is_left_and_a_restart_catches_up_with_one_run(up):
    running = up.stuck_run()
    # Held back by the stuck run, this schedule's runs fall overdue as they do in downtime.
    deployment = up.prefect.call("GET", "/deployments/name/train/shop")["id"]
    every_second = [{"schedule": {"interval": 1}}]
    up.prefect.call("POST", f"/deployments/{deployment}/schedules", every_second)

    def overdue():
        runs = [run for run in up.prefect.runs_of("train/shop") if run["auto_scheduled"]]
        now = pd.Timestamp.now("UTC")
        return [run for run in runs if pd.Timestamp(run["expected_start_time"]) < now]

    wait_for(lambda: len(overdue()) >= 4, "overdue runs")
    up.process.kill()
    up.process.wait()
    wait_for(lambda: not working_in_folder(up.folder), "the end of every process")

    up.start()
    assert up.prefect.ended(running)["type"] == "CRASHED"
    assert "RUNNING" not in {task["state_type"] for task in up.prefect.tasks(running)}
    assert up.mlflow_status(running) == "KILLED"
    wait_for(
        lambda: all(run["state_type"] in ("COMPLETED", "CANCELLED") for run in overdue()),
        "the catch-up",
    )
    states = [run["state_name"] for run in overdue()]
    assert states.count("Unchanged") == 1
    assert states.count("Skipped") == len(states) - 1 >= 3


def test_a_second_up_is_refused_and_ctrl_c_stops_everything(up):
    assert "already runs" in start(up.folder, "up").communicate()[1]
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait() == 0
    assert working_in_folder(up.folder) == []


def test_a_busy_port_or_an_open_address_gets_a_message(command, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    monkeypatch.delenv("FOLDWISE_AUTH", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--prefect-port" in command("up", "--prefect-port", port).err
        assert (
            "--mlflow-port"
            in command("up", "--prefect-port", free_port(), "--mlflow-port", port).err
        )
    assert "FOLDWISE_AUTH" in command("up", "--host", "127.0.0.2").err
    assert "FOLDWISE_AUTH" in command("serve", "shop", "--host", "127.0.0.2").err


def test_with_a_password_both_servers_ask_for_it_and_runs_still_work(tmp_path):
    write_customers(tmp_path / "customers.csv")
    (tmp_path / "shop.yaml").write_text(RECIPE)
    service = Up(tmp_path, auth="ann:secret")
    service.start()
    try:
        for port, path in zip(service.ports, ("/api/admin/version", "/version"), strict=True):
            url = f"http://127.0.0.1:{port}{path}"
            assert httpx.get(url).status_code == 401
            assert httpx.get(url, auth=("ann", "wrong")).status_code == 401
            assert httpx.get(url, auth=("ann", "secret")).status_code == 200
        assert service.run("train/shop")["type"] == "COMPLETED"
    finally:
        service.process.terminate()
        service.process.communicate()
    assert working_in_folder(tmp_path) == []
