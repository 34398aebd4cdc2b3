import shutil
import sqlite3
from contextlib import closing

from support.customers import customers
from support.processes import working_in_folder

import foldwise
from foldwise.services.private import private_server, stop_private_server
from foldwise.tracking.store import open_store


def test_a_process_keeps_one_server_for_as_long_as_its_folder_stands(project, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    try:
        servers = set()
        for _ in range(2):
            foldwise.train(customers(), "spend", models="linear", overrides=["explain=none"])
            servers |= {p.pid for p in working_in_folder(project) if "prefect" in str(p.cmdline())}
        assert len(servers) == 1
        assert len(open_store().search_model_versions()) == 2
        first = private_server()
        shutil.move(".foldwise", "moved")
        assert private_server() is not first
        assert not first.running
    finally:
        stop_private_server()
    with closing(sqlite3.connect("moved/prefect/prefect.db")) as prefect:
        assert prefect.execute("select count(*) from flow_run").fetchone() == (2,)
    assert not [p for p in working_in_folder(project) if "prefect" in str(p.cmdline())]
