from pathlib import Path

import httpx
import pandas as pd
import pytest
from support.customers import customers, read_as_text
from support.processes import free_port, start, working_in_folder

import foldwise


def test_the_server_gives_the_batch_answers_to_those_with_the_password(command, project):
    table = customers()
    table["keen"] = table.pop("spend") > 105
    foldwise.train(table, "keen", models="logistic", overrides=["explain=none"])
    rows = customers(30, seed=1).drop(columns="spend").astype({"age": object})
    rows.loc[1, "age"], rows.loc[2, "age"] = "old", None
    rows.to_csv("new.csv", index=False)
    command("predict", "keen", "new.csv", "--out", "out.parquet")
    batch = pd.read_parquet("out.parquet").iloc[:, rows.shape[1] :]

    port = free_port()
    server = start(project, "serve", "keen", "--port", port, env={"FOLDWISE_AUTH": "ann:secret"})
    try:
        assert "models:/keen/1" in server.stderr.readline()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", auth=("ann", "secret")) as client:
            as_csv = {
                "content": Path("new.csv").read_bytes(),
                "headers": {"content-type": "text/csv"},
            }
            records = read_as_text("new.csv").to_dict("records")
            for request in (as_csv, {"json": {"dataframe_records": records}}):
                answers = client.post("/invocations", **request).json()["predictions"]
                pd.testing.assert_frame_equal(pd.DataFrame(answers), batch, check_dtype=False)
            [single] = client.post("/invocations", json=records[:1]).json()["predictions"]
            assert single["prediction"] is bool(batch["prediction"][0])
            assert single["probability_True"] == pytest.approx(batch["probability_True"][0])
            lacking = client.post("/invocations", json=[{"age": 3}])
            assert (lacking.status_code, "'children'" in lacking.json()["message"]) == (400, True)
            assert client.get("/ping").status_code == 200
            assert client.get("/ping", auth=("ann", "wrong")).status_code == 401
            assert client.get("/ping", auth=None).status_code == 401
    finally:
        server.terminate()
        server.communicate()
    assert working_in_folder(project) == []
