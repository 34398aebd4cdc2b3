import pandas as pd
from prefect.blocks.system import Secret
from support.tables import columns_of, saved

from foldwise.services.session import session

TABLE = "Ventas\nid;día;cp;importe;socio\n1;25/03/2024;02134;1.234,5;sí\n2;02/04/2024;28001;..;no\n"


def test_it_shows_how_the_file_was_read(project, command):
    shown = command("inspect", saved(project, TABLE, encoding="cp1252")).out
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert lines[:3] == [
        "2 rows, 5 columns",
        "data: Text in cp1252, semicolon-separated.",
        "data: Header: row 2.",
    ]
    assert "importe number, decimal comma 50.0% 1234.5 … 1234.5" in lines
    assert "cp category 0.0% 2 levels: 02134 50%, 28001 50%" in lines
    assert "día date, day first 0.0% 2024-03-25 … 2024-04-02" in lines


def test_it_writes_the_table_as_read(project, command):
    result = command("inspect", saved(project, TABLE), "--out", "out/t.parquet", "--json").json
    assert (result["rows"], result["columns"][3]["missing"]) == (2, 1)
    assert columns_of(pd.read_parquet("out/t.parquet")) == {
        "id": [1, 2],
        "día": [pd.Timestamp("2024-03-25"), pd.Timestamp("2024-04-02")],
        "cp": ["02134", "28001"],
        "importe": [1234.5, None],
        "socio": [True, False],
    }


def test_plain_text_is_called_so_and_a_cut_level_is_marked(project, command):
    result = command("inspect", saved(project, f"k,v\n{'a' * 40},1\n"), "--json").json
    assert result["notes"] == ["data: Text in ascii, comma-separated."]
    assert result["columns"][0]["summary"] == f"{'a' * 29}… 100%"


def test_it_shows_repeats_in_a_unique_column(project, command):
    path = saved(project, "k,v\na,1\nb,2\na,3")
    problems = command("inspect", path, "--set", "columns.k.unique=true", "--json").json["problems"]
    assert problems == ["k: 1 × unique: an earlier row has this value; first 'a' in row 4 of data"]


def test_it_never_writes_into_a_source(project, command):
    path = saved(project, TABLE, "data/t.csv")
    for data, out in [(path, path), ("data", "data/new.csv"), ("data/*.csv", "data/new.csv")]:
        assert "into a source" in command("inspect", data, "--out", out).err
    assert [x.read_text("utf-8") for x in path.parent.iterdir()] == [TABLE]


def test_an_ambiguous_column_fails_until_the_setting_is_given(project, command):
    path = saved(project, "k;x\na;1.234\nb;5.678")
    refused = command("inspect", path, "--out", "t.parquet")
    assert (refused.status, "columns.x.decimal" in refused.err) == (1, True)
    assert not (project / "t.parquet").exists()
    assert "1234 … 5678" in command("inspect", path, "--set", "columns.x.decimal=comma").out


def test_a_recipe_shows_its_breaches_and_may_use_a_secret_block(project, command):
    path = saved(project, "x,y\n1,1\n-2,2")
    with session("foldwise.tasks.secrets"):
        Secret(value=str(path)).save("inspected-path", overwrite=True, _sync=True)
    recipe = "sources: {a: {path: '${secret:inspected-path}'}}\ntarget: y\ncolumns: {x: {min: 0}}"
    shown = command("inspect", saved(project, recipe, "r.yaml")).out
    assert "x: 1 × min: 0; first '-2' in row 3 of a" in shown
