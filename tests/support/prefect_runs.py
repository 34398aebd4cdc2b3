"""Reading what a Prefect server has recorded, over its REST API."""

import os

import httpx


class Prefect:
    def __init__(self, url=None, auth=None):
        auth = auth if url else os.environ["PREFECT_API_AUTH_STRING"]
        self.url = url or os.environ["PREFECT_API_URL"]
        self.auth = tuple(auth.split(":", 1)) if auth else None

    def call(self, method, path, body=None):
        answer = httpx.request(method, self.url + path, json=body, auth=self.auth, timeout=120)
        answer.raise_for_status()
        return answer.json() if answer.content else None

    def find(self, kind, **filters):
        return self.call("POST", f"/{kind}/filter", filters)

    def run(self, run_id):
        return self.call("GET", f"/flow_runs/{run_id}")

    def runs_of(self, deployment):
        found = self.call("GET", f"/deployments/name/{deployment}")
        return self.find("flow_runs", flow_runs={"deployment_id": {"any_": [found["id"]]}})

    def trigger(self, deployment, **parameters):
        found = self.call("GET", f"/deployments/name/{deployment}")
        path = f"/deployments/{found['id']}/create_flow_run"
        return self.call("POST", path, {"parameters": parameters})["id"]

    def ended(self, run_id):
        state = self.run(run_id)["state"]
        return state if state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") else None

    def tasks(self, run_id):
        return self.find("task_runs", flow_runs={"id": {"any_": [run_id]}})

    def artifacts(self, run_id):
        return self.find("artifacts", flow_runs={"id": {"any_": [run_id]}})

    def log(self, run_id):
        lines = self.find("logs", logs={"flow_run_id": {"any_": [run_id]}})
        return "\n".join(line["message"] for line in lines)

    def cancel(self, run_id):
        """What the UI's Cancel button sends."""
        state = {"state": {"type": "CANCELLING", "name": "Cancelling"}}
        self.call("POST", f"/flow_runs/{run_id}/set_state", state)
