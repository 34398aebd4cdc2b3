from pathlib import Path

import pandas as pd
import pytest
from support.customers import QUICK, customers, write_customers

from foldwise.scoring import batches

distributed = pytest.importorskip("distributed")


def test_training_and_scoring_partitions_on_workers_equal_the_local_results(command, monkeypatch):
    train = ("train", write_customers("customers.csv"), "--target", "spend", *QUICK, "--json")
    Path("parts").mkdir()
    for part in range(3):
        customers(50, seed=part).to_parquet(f"parts/{part}.parquet")
    monkeypatch.setattr(batches, "MOST_ROWS", 25)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        on_dask = ("--dask", cluster.scheduler_address)

        def tasks_done():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        trained = command(*train, *on_dask).json
        searched = tasks_done()
        assert command("predict", "spend", "parts", "--out", "dask.parquet", *on_dask).status == 0
        assert searched > 0
        assert tasks_done() - searched == 150 / 25
    # The cluster has gone, and the model must not ask for it.
    assert command("predict", "spend", "parts", "--out", "local.parquet").status == 0
    pd.testing.assert_frame_equal(pd.read_parquet("dask.parquet"), pd.read_parquet("local.parquet"))
    assert command(*train).json["test"] == pytest.approx(trained["test"], rel=1e-12)
