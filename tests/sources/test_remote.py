"""Databases, URLs and the secrets that open them."""

import gzip
import json
import logging
import socket
import sqlite3
import threading
import traceback
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pandas as pd
import psycopg
import pytest
from support.postgres import PASSWORD, postgres_server
from support.signals import mixed_table
from support.tables import cells, columns_of, read, recipe_for

import foldwise
from foldwise import FoldwiseError
from foldwise.schemas.loading import load_recipe
from foldwise.sources import ingest, ingest_all, redact, redacted_recipe
from foldwise.sources.reading import retry


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retry, "PAUSES", (0, 0, 0))


def everything_said(caplog, **source):
    """The failure's whole traceback, with the log."""
    with caplog.at_level(logging.INFO), pytest.raises(FoldwiseError) as failure:
        read(None, **source)
    return "".join(traceback.format_exception(failure.value)) + caplog.text


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        with psycopg.connect(url) as connection:
            connection.execute(
                "create table t (n numeric, big bigint, zip text, ok boolean, at timestamptz);"
                "insert into t values (1.234, 7, '02134', true, '2024-03-05 12:00+02'), "
                "(null, null, '50%', null, null);"
                "create function wipe() returns int as 'delete from t returning 1' language sql"
            )
        yield url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as connection:
        connection.executescript(
            "create table t (a, b); insert into t values (1.5, 'x'), ('..', null)"
        )
    return tmp_path / "my #1.db"


def test_postgresql_types(postgres):
    assert columns_of(read(None, url=postgres, table="public.t")) == {
        "n": [1.234, None],
        "big": [7, None],
        "zip": ["02134", "50%"],
        "ok": [True, None],
        "at": [pd.Timestamp("2024-03-05 10:00"), None],
    }
    assert (
        len(read(None, url=postgres, query="-- c\nselect n::text, zip from t where zip like '5%';"))
        == 1
    )


@pytest.mark.parametrize(
    "query",
    [
        "delete from t",
        "select wipe()",
        "with gone as (delete from t returning *) select * from gone",
        "select 1; commit; delete from t; commit",
        "select E'\\''; commit; delete from t; commit; --'",
    ],
)
def test_a_query_cannot_write_to_postgresql(postgres, query):
    with pytest.raises(FoldwiseError):
        read(None, url=postgres, query=query)
    assert len(read(None, url=postgres, table="t")) == 2


def test_sqlite_is_read_and_never_written_or_created(sqlite):
    before = sqlite.read_bytes()
    assert columns_of(read(sqlite, table="t")) == {"a": [1.5, None], "b": ["x", None]}
    for source, message in [
        ({"query": "with x as (select 1) delete from t"}, "readonly"),
        ({"query": "select * from tt"}, "no such table"),
        ({"query": "select * from t where 0"}, "no rows"),
        ({}, "The tables are: t"),
    ]:
        with pytest.raises(FoldwiseError, match=message):
            read(None, url=f"sqlite:///{sqlite}", **source)
    with pytest.raises(FoldwiseError, match="does not exist"):
        read(sqlite.with_name("other.db"), table="t")
    assert [path.read_bytes() for path in sqlite.parent.iterdir()] == [before]


def test_bits_and_zero_dates_as_mysql_gives_them(sqlite):
    query = "select x'01' b, '2024-02-01' d union all select x'00', '0000-00-00'"
    assert columns_of(read(sqlite, query=query)) == {
        "b": [True, False],
        "d": [pd.Timestamp("2024-02-01"), None],
    }


def test_credentials_come_from_variables_or_blocks(postgres, monkeypatch):
    monkeypatch.setenv("DB_PW", PASSWORD)
    for stand_in in ("${DB_PW}", "${secret:db}"):
        recipe = recipe_for({"url": postgres.replace(PASSWORD, stand_in), "table": "t"})
        assert len(ingest_all(recipe, {"db": PASSWORD}.get)["data"].frame) == 2
        assert stand_in in json.dumps(redacted_recipe(recipe))
    with pytest.raises(FoldwiseError, match="variable NOT_SET_ANYWHERE is not set"):
        read(None, url="${NOT_SET_ANYWHERE}", table="t")


def test_a_typed_password_gives_way_to_a_variable_that_restores_it(postgres, monkeypatch):
    stored = redacted_recipe(recipe_for({"url": postgres, "table": "t"}))
    assert PASSWORD not in json.dumps(stored)
    monkeypatch.setenv("FOLDWISE_DATA_PASSWORD", PASSWORD)
    assert len(ingest_all(load_recipe(stored))["data"].frame) == 2


@pytest.mark.parametrize(
    "password", ["hunter2x", "hun@ter2x", "hun/ter2x", "hun%23ter2x", "hun?ter2x"]
)
def test_a_wrong_password_is_neither_shown_nor_retried(postgres, caplog, password):
    said = everything_said(caplog, url=postgres.replace(PASSWORD, password), table="t")
    assert "authentication failed" in said
    assert "ter2x" not in said
    assert "Trying again" not in said


def test_an_unreachable_database_is_retried(caplog):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"postgresql://u:hunter2x@127.0.0.1:{silent.getsockname()[1]}/db"
        said = everything_said(caplog, url=url, table="t")
    assert (said.count("Trying again"), "hunter2x" in said) == (3, False)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at postgresql://ana:p@ss@db/x failed", "at postgresql://ana:***@db/x failed"),
        ("https://h/f.csv?x=1&X-Amz-Signature=abc", "https://h/f.csv?x=1&X-Amz-Signature=***"),
        ("https://ghp_abc@h/f.csv", "https://***@h/f.csv"),
        ("redis://:pw@h", "redis://:***@h"),
        ("mssql://h/d?odbc=UID=a;PWD=b;x=1", "mssql://h/d?odbc=UID=a;PWD=***;x=1"),
        ("http://h:8000/a@b.csv", "http://h:8000/a@b.csv"),
        ("https://${secret:t}@h/f.csv", "https://${secret:t}@h/f.csv"),
    ],
)
def test_redaction(text, shown):
    assert redact(text) == shown


def test_storage_keys_are_not_stored_but_columns_called_key_are():
    source = {"path": "s3://b/f.csv", "storage": {"key": "AKIA1", "secret": "shh1", "anon": False}}
    stored = redacted_recipe(recipe_for(source, columns={"key": {"pattern": "k.*"}}))
    assert stored["sources"]["data"]["storage"] == {
        "key": "${FOLDWISE_DATA_KEY}",
        "secret": "${FOLDWISE_DATA_SECRET}",
        "anon": False,
    }
    assert stored["columns"] == {"key": {"pattern": "k.*"}}


@pytest.fixture
def web():
    """A server that answers with the queued statuses, and then with a table."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.on_request()
            body = gzip.compress("k;v\nñ;1,5\n".encode("cp1252"))
            status = server.statuses.pop(0) if server.statuses else 200
            self.send_response(200 if status == "cut" else status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:10] if status == "cut" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.on_request = [], lambda: None
        server.url = f"http://ana:hunter2x@127.0.0.1:{server.server_port}/t.csv.gz?token=abcdef"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_url_is_read_after_passing_faults(web):
    web.statuses = [503, "cut", 429]
    assert columns_of(read(web.url)) == {"k": ["ñ"], "v": [1.5]}


@pytest.mark.parametrize(
    ("status", "requests", "cause"), [(404, 1, "nothing"), (401, 1, "refused"), (500, 4, "500")]
)
def test_lasting_faults_end_in_a_message_without_secrets(web, caplog, status, requests, cause):
    web.statuses = [status] * 20
    said = everything_said(caplog, url=web.url)
    assert (20 - len(web.statuses), cause in said) == (requests, True)
    assert "hunter2x" not in said
    assert "abcdef" not in said


def test_sources_load_concurrently(web):
    web.on_request = threading.Barrier(2, timeout=20).wait
    sources = ingest_all(recipe_for({"url": web.url}, others={"b": {"url": web.url}}))
    assert [len(source.frame) for source in sources.values()] == [1, 1]


def test_the_train_flow_loads_its_sources_concurrently(web, project):
    web.on_request = threading.Barrier(2, timeout=20).wait
    mixed_table().replace("a", "ñ").to_csv("main.csv", index=False)
    sources = {"main": "main.csv", "a": {"url": web.url}, "b": {"url": web.url}}
    joins = [{"source": name, "keys": {"group": "k"}} for name in "ab"]
    run = foldwise.train({"sources": sources, "joins": joins, "target": "y", "models": "linear"})
    assert run.rows["read"] == 240


def test_a_glob_in_an_object_store(tmp_path):
    store = fsspec.filesystem("memory")
    for n in (1, 2):
        store.pipe(f"/{tmp_path.name}/part{n}.csv", f"k,x\na,{n}".encode())
    assert cells(read(f"memory://{tmp_path.name}/*.csv")["x"]) == [1, 2]
    spec = recipe_for(f"memory://{tmp_path.name}").sources["data"]
    assert len(ingest("data", spec, None).frame) == 2
