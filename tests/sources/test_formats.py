import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from support.tables import cells, columns_of, dataset_of, read, recipe_for, saved, table_of

from foldwise import FoldwiseError

FRAME = pd.DataFrame(
    {
        "amount": [1.234, None, -3.0, 0.0],
        "zip": ["02134", "2134", None, "28001"],
        "region": ["EU", "NA", None, "EU"],
        "day": pd.to_datetime(["2024-03-05", "2024-04-02", None, "2024-01-01"]),
        "n": [1, 2, 3, 5],
    }
)
ISO = {"orient": "records", "date_format": "iso"}
WRITERS = {
    "t.csv": lambda path: FRAME.to_csv(path, index=False),
    "t.parquet": lambda path: FRAME.set_axis([9, 3, 4, 1]).to_parquet(path),
    "t.feather": FRAME.to_feather,
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "offset.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=2),
    "t.ods": lambda path: FRAME.to_excel(path, index=False),
    "t.json": lambda path: FRAME.to_json(path, indent=2, **ISO),
    "columns.json": lambda path: FRAME.to_json(path, date_format="iso"),
    "split.json": lambda path: FRAME.to_json(path, orient="split", date_format="iso"),
    "t.jsonl": lambda path: FRAME.to_json(path, lines=True, **ISO),
    "t.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "t.dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "t.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
    "t.csv.zip": lambda path: FRAME.to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    before = (tmp_path / name).read_bytes()
    assert columns_of(read(tmp_path / name)) == columns_of(FRAME)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "t.csv"])
def test_a_damaged_file_is_a_message(tmp_path, name):
    WRITERS[name](tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:37])
    with pytest.raises(FoldwiseError, match="Source 'data'"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed_files(tmp_path, suffix, pack):
    path = tmp_path / f"t.csv.{suffix}"
    path.write_bytes(pack("k;v\nñ;1,5\n".encode("cp1252")))
    assert columns_of(read(path)) == {"k": ["ñ"], "v": [1.5]}


def test_an_archive_of_several_tables_needs_a_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", "x\n1")
        archive.writestr("sub/b.csv", "x\n2")
    with pytest.raises(FoldwiseError, match="member"):
        read(tmp_path / "t.zip")
    assert cells(read(tmp_path / "t.zip", member="a.csv")["x"]) == [1]
    assert sorted(read(tmp_path / "t.zip", member="*.csv")["x"]) == [1, 2]


def test_the_sheet_is_chosen_by_name_position_or_target(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Read me", "Second line"]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        pd.DataFrame({"a": [1, 2], "b": [3, 4]}).to_excel(book, sheet_name="One", index=False)
        pd.DataFrame({"a": [5, 6], "y": [7, 8]}).to_excel(book, sheet_name="Two", index=False)
    assert cells(read(path, sheet="Two")["a"]) == cells(read(path, sheet=3)["a"]) == [5, 6]
    assert cells(dataset_of(path).frame["a"]) == [5, 6]
    with pytest.raises(FoldwiseError, match=r"Set sheet.*One, Two"):
        read(path)
    with pytest.raises(FoldwiseError, match="Did you mean 'Two'"):
        read(path, sheet="two ")


def test_nested_objects_become_dotted_names(tmp_path):
    records = [{"a": {"b": 1, "c": {"d": "x"}}, "tags": [1, 2]}, {"a": None, "e": True}]
    meant = {"a.b": [1, None], "a.c.d": ["x", None], "tags": ["[1, 2]", None], "e": [None, True]}
    wrapped = saved(tmp_path, json.dumps({"meta": {"n": 2}, "result": {"rows": records}}), "t.json")
    pyarrow.parquet.write_table(
        pa.Table.from_struct_array(pa.array(records)), tmp_path / "t.parquet"
    )
    assert columns_of(read(wrapped)) == columns_of(read(tmp_path / "t.parquet")) == meant


def test_json_with_several_tables_needs_records(tmp_path):
    path = saved(tmp_path, json.dumps({"a": [{"x": 1}], "b": [{"x": 2}]}), "t.json")
    with pytest.raises(FoldwiseError, match="Set records"):
        read(path)
    assert cells(read(path, records="b")["x"]) == [2]


def test_value_labels_and_declared_missing_codes(tmp_path):
    frame = pd.DataFrame({"level": [1.0, 3, 2, 9] * 5, "age": [*range(20, 38), 0, 99.0]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels={
            "level": {1: "low", 2: "mid", 3: "high", 9: "n.c."},
            "age": {0: "baby"},
        },
        missing_ranges={"level": [9], "age": [{"lo": 98, "hi": 99}]},
        variable_measure={"level": "ordinal"},
    )
    table = read(tmp_path / "t.sav")
    assert cells(table["level"][:4]) == ["low", "high", "mid", None]
    assert list(table["level"].cat.categories) == ["low", "mid", "high"]
    assert cells(table["age"][-3:]) == [37, 0, None]
    assert cells(read(tmp_path / "t.sav", labels=False)["level"][:2]) == [1, 3]


def test_stata_labels_and_lettered_missing_values(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, "a"], "n": [1.5, 2, 3]})
    labels = {"sex": {1: "man", 2: "woman", "a": "refused"}}
    options = {"variable_value_labels": labels, "missing_user_values": {"sex": ["a"]}}
    pyreadstat.write_dta(frame, tmp_path / "t.dta", **options)
    assert cells(read(tmp_path / "t.dta")["sex"]) == ["man", "woman", None]


def test_arff_with_dates_strings_and_sparse_rows(tmp_path):
    text = """% a comment
@relation r
@attribute 'my size' numeric
@attribute class {1,2}
@attribute seen date "yyyy-MM-dd"
@data
1.5,2,"2024-03-05"
?,?,?
{1 1, 2 "2024-03-06"}
"""
    frame = read(saved(tmp_path, text, "t.arff"))
    assert cells(frame["my size"]) == [1.5, None, 0]
    assert cells(frame["class"]) == ["2", None, "1"]
    assert cells(frame["seen"].dt.day) == [5, None, 6]


class TestStacking:
    def test_files_are_stacked_by_column_name(self, tmp_path):
        saved(tmp_path, "a,b\n1,x", "1.csv")
        saved(tmp_path, "B,c,a\ny,7,2", "2.csv")
        saved(tmp_path, "not data", ".hidden.csv")
        pd.DataFrame({"a": [3.125], "b": ["z"]}).to_parquet(tmp_path / "3.parquet")
        assert columns_of(read(tmp_path)) == {
            "a": [1, 2, 3.125],
            "b": list("xyz"),
            "c": [None, 7, None],
        }
        assert cells(read(tmp_path / "*.csv")["a"]) == [1, 2]

    def test_each_file_keeps_its_own_decimal_mark(self, tmp_path):
        saved(tmp_path, "a,b\n1.234,0.5\n2.5,0.5", "1.csv")
        saved(tmp_path, "a;b\n1.234;0,5", "2.csv")
        assert cells(read(tmp_path)["a"]) == [1.234, 2.5, 1234]

    def test_files_that_disagree_on_dates_or_share_nothing_are_refused(self, tmp_path):
        saved(tmp_path, "a,b\n25/03/2024,1", "1.csv")
        saved(tmp_path, "a,b\n03/25/2024,1", "2.csv")
        with pytest.raises(FoldwiseError, match="day first in some files"):
            read(tmp_path)
        saved(tmp_path, "c,d\n1,2", "2.csv")
        with pytest.raises(FoldwiseError, match="shares no column"):
            read(tmp_path)

    def test_a_rejected_row_names_its_file(self, tmp_path):
        saved(tmp_path, "a,y\n1,1\n2,2", "1.csv")
        saved(tmp_path, "Title\na,y\n3,3\n-4,4", "2.csv")
        rejected = dataset_of(tmp_path, columns={"a": {"min": 0}}).rejected
        assert rejected[["source", "row"]].to_numpy().tolist() == [["data (2.csv)", 4]]

    def test_partition_folders_are_a_column(self, tmp_path):
        pd.DataFrame({"year": [2023, 2024], "x": [1.5, 2.5]}).to_parquet(
            tmp_path, partition_cols="year"
        )
        assert columns_of(read(tmp_path)) == {"x": [1.5, 2.5], "year": [2023, 2024]}


class TestMedia:
    def test_paths_start_from_the_table_that_lists_them(self, tmp_path):
        for part in "ab":
            saved(tmp_path, f"file,y\nimg\\{part}.png,1\n,2", f"{part}/list.csv")
        dataset = dataset_of(tmp_path / "*" / "list.csv")
        assert dataset.types["file"] == "image"
        paths = [str(tmp_path / "a/img/a.png"), None, str(tmp_path / "b/img/b.png"), None]
        assert cells(dataset.frame["file"]) == paths

    def test_subfolders_are_classes(self, tmp_path):
        for name in ("cat/1.wav", "dog/2.wav", "dog/.3.wav"):
            saved(tmp_path, "", name)
        files = [str(tmp_path / "cat/1.wav"), str(tmp_path / "dog/2.wav")]
        assert columns_of(read(tmp_path)) == {"file": files, "label": ["cat", "dog"]}


class TestLimits:
    @pytest.mark.parametrize(
        ("name", "text", "message"),
        [
            ("t.csv", "a," * 60_000 + "\n" + "1," * 60_000, "50,000 columns"),
            ("t.csv", "a,b\n1," + "x" * 2**21, "longer than 1 MB"),
            ("t.csv", "a,b\n" + "1,x\n" * 1000 + "1," + "x" * 2**21, "longer than 1 MB"),
            ("t.csv", "a,b\n" + "1,x\n" * 1000 + "1," + "x" * 2**24, "longer than 1 MB"),
            ("t.json", '{"a":' * 40 + "1" + "}" * 40, "nested more than 32"),
            ("t.json", "[" * 100_000, "nested more than 32"),
            ("t.jsonl", "\n".join(f'{{"k{n}":1}}' for n in range(20_000)), "100,000,000 cells"),
            ("t.json", json.dumps([{"a": "x" * 2**21}]), "longer than 1 MB"),
        ],
        ids=range(8),
    )
    def test_input_past_a_limit_is_refused(self, tmp_path, name, text, message):
        with pytest.raises(FoldwiseError, match=message):
            read(saved(tmp_path, text, name))

    def test_a_compression_bomb_is_refused(self, tmp_path):
        (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20) * 2000)
        with pytest.raises(FoldwiseError, match="over 256 MB"):
            read(tmp_path / "t.csv.gz")
        with pytest.raises(FoldwiseError, match=r"over 8 MB.*max_expanded_mb"):
            read(tmp_path / "t.csv.gz", max_expanded_mb=8)

    def test_a_far_stray_cell_in_a_workbook_is_refused(self, tmp_path):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active["XFD1048576"] = "x"
        book.save(tmp_path / "t.xlsx")
        with pytest.raises(FoldwiseError, match="stray cells"):
            read(tmp_path / "t.xlsx")

    def test_thousands_of_columns_are_read(self, tmp_path):
        frame = pd.DataFrame(np.arange(9000).reshape(3, 3000) / 4).add_prefix("x")
        frame.to_csv(tmp_path / "t.csv", index=False)
        assert read(tmp_path / "t.csv").equals(frame)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    saved(tmp_path, "a\n1", "ventas.csv")
    with pytest.raises(FoldwiseError, match=r"does not exist. Did you mean 'ventas\.csv'"):
        read(tmp_path / "venta.csv")


def test_the_digest_follows_the_content_alone(tmp_path):
    texts = {"a.csv": "y\n1", "b.csv": "y\n1", "c.csv": "y\n2"}
    a, b, c = (table_of(recipe_for(saved(tmp_path, x, name))).digest for name, x in texts.items())
    assert a == b != c
