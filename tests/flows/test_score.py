import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from support.customers import QUICK, customers, read_as_text, write_customers
from support.postgres import postgres_server

import foldwise
from foldwise.schemas.operations import OutputSpec
from foldwise.scoring import batches, predictions, tables
from foldwise.sources.sql import parse_url


@pytest.fixture
def predict(command, customers_model, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    write_customers("new.csv", 50, seed=1)
    return lambda *arguments: command("predict", customers_model, *arguments)


def test_rows_keep_their_order_their_cells_and_their_place(predict, customers_model):
    rows = read_as_text("new.csv").assign(prediction="mine", note="=1+1")
    rows.loc[1, "age"], rows.loc[2, "children"], rows.loc[3, "region"] = "old", "", "Mars"
    rows.to_csv("new.csv", index=False)
    assert predict("new.csv", "--out", "out.csv", "--json").json["problems"] == 1
    out = read_as_text("out.csv")
    assert list(out)[5:] == ["input_prediction", "note", "prediction", "lower", "upper", "problem"]
    pd.testing.assert_frame_equal(out.iloc[:, :5], rows.iloc[:, :5])
    assert out.index[out["problem"] != ""].tolist() == [1]
    assert set(out["note"]) == {"'=1+1"}
    direct = foldwise.load(customers_model).predict(rows)
    assert out["prediction"].astype(float).tolist() == pytest.approx(direct["prediction"].tolist())


def test_a_setting_of_the_main_source_applies_to_the_new_rows(predict):
    with pd.ExcelWriter("new.xlsx") as book:
        customers(9).to_excel(book, sheet_name="May", index=False)
        customers(4).to_excel(book, sheet_name="June", index=False)
    june = ("--set", "sources.data.sheet=June")
    assert predict("new.xlsx", "--out", "out.csv", *june, "--json").json["rows"] == 4


@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_chunks_give_the_file_that_one_piece_gives(predict, monkeypatch, suffix, read):
    rows = read_as_text("new.csv")
    rows.loc[:20, "children"], rows.loc[45, "age"] = "", "old"
    rows.to_csv("new.csv", index=False)
    predict("new.csv", "--out", f"whole.{suffix}")
    monkeypatch.setattr(batches, "MOST_ROWS", 7)
    predict("new.csv", "--out", f"chunked.{suffix}")
    pd.testing.assert_frame_equal(read(f"chunked.{suffix}"), read(f"whole.{suffix}"), rtol=1e-12)


@pytest.mark.parametrize(
    ("data", "out"),
    [
        ("new.csv", "new.csv"),
        ("new.csv", "link.csv"),
        ("n*.csv", "next.csv"),
        ("inbox", "inbox/out.csv"),
        ("new.csv", "budget.csv"),
        ("new.csv", "out.docx"),
    ],
)
def test_an_input_or_an_unrelated_file_is_never_written(predict, data, out):
    Path("link.csv").symlink_to("new.csv")
    Path("budget.csv").write_text("item,cost\npens,3\n")
    Path("inbox").mkdir()
    write_customers("inbox/new.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    assert predict(data, "--out", out).status == 1
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before


def test_a_full_disk_leaves_the_last_output_whole(predict, monkeypatch):
    predict("new.csv", "--out", "out.csv")
    before = Path("out.csv").read_bytes()
    chunks = predictions.Predictions.__iter__

    def until_full(self):
        yield next(chunks(self))
        Path("/dev/full").write_text("x")

    monkeypatch.setattr(batches, "MOST_ROWS", 7)
    monkeypatch.setattr(predictions.Predictions, "__iter__", until_full)
    outcome = predict("new.csv", "--out", "out.csv")
    assert outcome.status == 1
    assert "No space left" in outcome.err
    assert Path("out.csv").read_bytes() == before
    assert not list(Path().glob(".*.partial"))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, project):
    if request.param == "sqlite":
        yield f"sqlite:///{project}/shop.db"
    else:
        with postgres_server() as url:
            yield url


def test_a_table_takes_each_batch_once_and_other_tables_are_safe(predict, database):
    engine = sa.create_engine(parse_url(database), poolclass=sa.NullPool)
    customers(3).to_sql("orders", engine)
    write_customers("later.csv", 20, seed=2)

    def rows_after(data, *options):
        outcome = predict(data, "--out", database, "--table", "my scores", *options)
        assert outcome.status == 0, outcome.err
        return pd.read_sql_table("my scores", engine)

    assert len(rows_after("new.csv", "--append")) == 50
    assert len(rows_after("new.csv", "--append")) == 50
    assert len(rows_after("later.csv", "--append")) == 70
    table = rows_after("later.csv")
    assert (table["prediction"] - table["spend"].astype(float)).abs().max() < 20
    assert len(table) == 20
    assert (
        "not written by foldwise" in predict("new.csv", "--out", database, "--table", "orders").err
    )
    assert len(pd.read_sql_table("orders", engine)) == 3


def test_two_writers_of_one_batch_at_once_leave_it_once(tmp_path, monkeypatch):
    rows = customers(50).assign(prediction=1.0)
    with postgres_server() as url, ThreadPoolExecutor(2) as pool:
        out = OutputSpec(url=url, table="scores", mode="append")
        tables.write_table([rows], out, url, tmp_path / "first")
        emptied, both_inside = tables._emptied, threading.Barrier(2)

        def emptied_together(*arguments):
            with suppress(threading.BrokenBarrierError):
                both_inside.wait(0.5)
            return emptied(*arguments)

        monkeypatch.setattr(tables, "_emptied", emptied_together)
        list(pool.map(lambda name: tables.write_table([rows], out, url, tmp_path / name), "ab"))
        engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool)
        assert len(pd.read_sql_table("scores", engine)) == 50


def test_settings_name_the_new_rows_and_the_output(predict):
    predict("--set", f"score.source={Path.cwd()}/new.csv", "--set", f"score.out={Path.cwd()}/a.csv")
    assert len(pd.read_csv("a.csv")) == 50


def test_a_failed_write_leaves_the_table_as_it_was(predict):
    out = ("--out", "sqlite:///shop.db", "--table", "scores")
    predict("new.csv", *out)
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute(
            "create trigger refuse before insert on scores when (select count(*) from scores) > 9 "
            "begin select raise(abort, 'refused'); end"
        )
        assert "refused" in predict("new.csv", *out).err
        assert connection.execute("select count(*) from scores").fetchone() == (50,)


def test_the_recipes_joins_and_score_settings_are_used(command):
    def write(path, table):
        table.rename(columns={"region": "shop"}).to_csv(path, index=False)

    write("visits.csv", customers())
    write("today.csv", customers(30, seed=1))
    Path("shops.csv").write_text("shop,rent\nEU,1\nNA,9\nAsia,1\n")
    Path("visits.yaml").write_text(
        "sources: {visits: visits.csv, shops: shops.csv}\njoins: [{source: shops, keys: shop}]\n"
        "target: spend\nexclude: shop\nscore: {source: today.csv, out: scored/today.parquet}\n"
    )
    assert command("train", "visits.yaml", *QUICK).status == 0
    assert command("predict", "visits.yaml").status == 0
    out = pd.read_parquet("scored/today.parquet")
    assert "rent" not in out
    assert (out["prediction"] - out["spend"].astype(float)).abs().max() < 20
    assert "is an input" in command("predict", "visits", "today.csv", "--out", "shops.csv").err
