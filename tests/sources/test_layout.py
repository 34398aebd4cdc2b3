import pandas as pd
import pytest
from support.tables import cells, columns_of, dataset_of, read, saved, scored

from foldwise import FoldwiseError

HEADER = "año;región;importe"
ROWS = "2020;León;1,5\n2021;Cádiz;2,5\n2022;León;3,5"
TABLE = f"{HEADER}\n{ROWS}\n"
MEANT = {"año": [2020, 2021, 2022], "región": ["León", "Cádiz", "León"], "importe": [1.5, 2.5, 3.5]}

SAME_TABLE = {
    "tabs": TABLE.replace(";", "\t"),
    "bars": TABLE.replace(";", "|"),
    "spaces": TABLE.replace(";", "   "),
    "commas": TABLE.replace(",", ".").replace(";", ","),
    "padded and quoted": "\n".join('"' + x.replace(";", '"; "') + '"' for x in TABLE.split()),
    "windows line ends": TABLE.replace("\n", "\r\n"),
    "old mac line ends": TABLE.replace("\n", "\r"),
    "doubled line ends": TABLE.replace("\n", "\r\r\n"),
    "stated separator": f"sep=;\n{TABLE}",
    "titles": f"Gastos, por año\nUnidades: euros\n\n{TABLE}",
    "padded title": f";Gastos;\n;;\n{TABLE}",
    "export details": f"Exportado;2024-01-05\nFilas;3\n\n{TABLE}",
    "comments": f"# made by hand; 2024\n# version 2\n{TABLE}",
    "group names above": f"Dónde y cuándo;;Cuánto\n{TABLE}",
    "units below": f"{HEADER}\n;;(euros)\n{ROWS}",
    "footnotes": f"{TABLE}\nNotas:\n(1) Datos provisionales; sin revisar\nFuente: INE, 2024\n",
    "padded footnote": f"{TABLE}Fuente: INE;;\n",
    "blank rows": TABLE.replace("1,5\n", "1,5\n\n;;\n  \n") + ";;\n;;\n",
    "trailing separators": TABLE.replace("\n", ";\n"),
    "trailing separators on data": f"{HEADER}\n" + f"{ROWS}\n".replace("\n", ";\n"),
    "trailing separator on the header": f"{HEADER};\n{ROWS}",
    "one trailing separator": TABLE.replace("2,5", "2,5;;"),
    "empty first column": "".join(f";{line}\n" for line in TABLE.split()),
    "padded names": f" año ;región  ; importe\n{ROWS}",
    "decomposed accents": TABLE.replace("ó", "o\u0301"),
    "pasted twice": TABLE.replace("2,5\n", f"2,5\n{HEADER}\n"),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_the_same_table_however_it_is_saved(tmp_path, text):
    assert columns_of(read(saved(tmp_path, text))) == MEANT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(tmp_path, encoding):
    assert columns_of(read(saved(tmp_path, TABLE, encoding=encoding))) == MEANT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["ñ", "Ávila", "€", "º", "¿Sí?", "pingüino", "“so”", "É"])
@pytest.mark.parametrize("rows", [1, 2, 70_000])
def test_one_accent_anywhere_is_enough(tmp_path, encoding, word, rows):
    path = saved(tmp_path, "k,v\n" + "a,1\n" * rows + f"{word},2\n", encoding=encoding)
    assert read(path)["k"].iloc[-1] == word


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "PAR1"])
def test_a_first_name_may_start_as_a_binary_format_does(tmp_path, name, encoding):
    path = saved(tmp_path, f"{name},año\n1,2\n", encoding=encoding)
    assert columns_of(read(path)) == {name: [1], "año": [2]}


def test_a_nul_is_named_and_can_be_dropped(tmp_path):
    path = saved(tmp_path, "k,v\n" + "León,1\n" * 40 + "Lugo\0,2\n")
    with pytest.raises(FoldwiseError, match=r"line 42 holds a NUL.*replace"):
        read(path)
    assert read(path, replace={"\0": ""})["k"].iloc[-1] == "Lugo"


def test_the_encoding_can_be_stated(tmp_path):
    path = saved(tmp_path, "k,v\nŁódź,1\n", encoding="cp1250")
    assert read(path, encoding="cp1250")["k"].item() == "Łódź"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, ["0", "1", "2"]),
        ("3,?,alfa,88.6\n2,164,audi,99.8\n1,150,audi,91", ["0", "1", "2", "3"]),
        ("red,small\nblue,small\nred,large", ["0", "1"]),
        ("red,small\n" * 30 + "blue,large", ["0", "1"]),
        ("agree\nother\nagree", ["0"]),
        ("Art,C170,27.6,2.9\nLaw,9,40.5,3.1\nMed,12,7,7", ["0", "1", "2", "3"]),
        ("y,400.5,401,402\n1,0.5,0.3,0.2\n2,0.1,0.7,0.6", ["y", "400.5", "401", "402"]),
        ("colour,size\nblue,small\nred,large", ["colour", "size"]),
        ("región;2019;2020\nLeón;5;6\nCádiz;7;8", ["región", "2019", "2020"]),
        ("0,1,2\n0.5,0.25,7\n0.1,0.2,8", ["0", "1", "2"]),
        ("x,x,y,x\n1,2,3,4", ["x", "x_2", "y", "x_3"]),
        (",x\n0,5.5\n1,6.5", ["unnamed_0", "x"]),
        ('"x" "y"\n"a" 5.5 1\n"b" 6.5 2', ["unnamed_0", "x", "y"]),
        (";2019;;2020;\nk;H;M;H;M\na;1;2;3;4", ["k", "2019 H", "2019 M", "2020 H", "2020 M"]),
        (";A;A;B;B\nk;x;y;x;y\na;1;2;3;4", ["k", "A x", "A y", "B x", "B y"]),
        ("precio\n1,5\n2,5", ["precio"]),
        ("full name\nAna Ruiz\nLuis Gil", ["full name"]),
        ("name,tags\nana,a;b\nluis,c;d", ["name", "tags"]),
    ],
)
def test_column_names(tmp_path, text, names):
    assert list(read(saved(tmp_path, text))) == names


@pytest.mark.parametrize(
    "text",
    [
        "name,age\nbob,pending\nann,30\ncy,31\ndi,32\ned,33",
        "name,age,town\nbob,,\nann,30,a\ncy,31,b\ndi,32,a\ned,33,b",
        "name,age,town\nann,30,a\ncy,31,b\ndi,32,a\ned,33,b\nAna María,,",
        "id,age,town\n1,30,a\n2,31,b\n3,32,a\n4,33,b\n5,,",
        "name,age,town\nann,30,a\ncy,31,b\ndi,32,a\ned,33,b\nFuente Álamo,34,b",
        "1,2,3\n4,6,9\n2,2,2\n7,1,1\n3,3,8",
        "x\n1\n\n3\n4\n5\n\n",
    ],
)
def test_odd_first_and_last_rows_are_still_data(tmp_path, text):
    assert len(read(saved(tmp_path, text))) == 5


def test_the_layout_can_be_stated(tmp_path):
    path = saved(tmp_path, "junk,1\na,b\nskip,0\nx,1\ny,2\nrest,9")
    frame = read(path, header=2, first_row=4, last_row=5, delimiter=",")
    assert columns_of(frame) == {"a": ["x", "y"], "b": [1, 2]}
    assert list(read(path, header=False, names=["k", "v"])) == ["k", "v"]
    assert len(read(path, header=False)) == 6


def test_cells_may_hold_delimiters_quotes_and_line_breaks(tmp_path):
    frame = read(saved(tmp_path, 'k,v\n"a, ""b""\nc",1\n5" nail,2'), {"k": {"type": "text"}})
    assert cells(frame["k"]) == ['a, "b"\nc', '5" nail']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8", "row 3 has 2 cells.*ragged"),
        ("a,b,c\n1,2,3\n4,5,5,6\n6,7,8", "row 3 has 4 cells.*ragged"),
        ("a,b,c\n" + "1,2,3\n" * 600 + "4,5,5,6", "row 602 has 4 cells"),
        ('a,b\n1,x\n2,"open\n3,y\n4,z', "quote in row 3"),
        (f"{TABLE}\nOtra tabla\nmes;ciudad;total\n1;León;2\n", "several tables.*last_row: 4"),
        ("\x00\x01\x02\x03binary\x00\x00\x00", "text"),
    ],
)
def test_a_malformed_file_names_the_cause_and_the_setting(tmp_path, text, message):
    with pytest.raises(FoldwiseError, match=message):
        read(saved(tmp_path, text))


def test_short_lines_are_padded_where_no_value_can_have_shifted(tmp_path):
    assert cells(read(saved(tmp_path, "k,v\na,1\nb,2\nc\na,4"))["v"]) == [1, 2, None, 4]
    assert cells(read(saved(tmp_path, "a,b,c\n1,2,3\n4,5\n6,7,8"), ragged="pad")["c"]) == [
        3,
        None,
        8,
    ]


def test_ragged_lines_can_be_set_aside_and_are_counted(tmp_path):
    path = saved(tmp_path, "a,b,y\n1,2,3\n4,5\n6,7,8\n9,9,9,9\n3,1,1")
    dataset = dataset_of({"path": str(path), "ragged": "reject"})
    assert (dataset.rows_read, len(dataset.frame)) == (5, 3)
    assert dataset.rejected["row"].tolist() == [3, 5]


def test_row_numbers_hold_across_blocks_and_odd_lines(tmp_path):
    rows = [f"{at}.5,{'x' * 90}" for at in range(100_000)]
    rows[70_000] += ","
    rows[90_000] = "oops,x"
    text = "Title\n\ny,k\n" + "\n".join(rows) + "\n\nSource: made up, for a test, today\n"
    dataset = dataset_of(saved(tmp_path, text))
    assert dataset.rejected["row"].tolist() == [90_004]
    assert (dataset.frame["y"] == dataset.frame.index + 0.5).all()
    assert dataset.rows_read == 100_000


def test_a_row_of_blanks_keeps_its_place_when_scored(tmp_path):
    dataset = dataset_of(pd.DataFrame({"a": [1.5, 2], "b": [3.5, 4], "y": [1, 2]}))
    for text, meant in [("1,2\n,\n\n3,4\n,\n,\n", [1, None, 3]), ("1,2\n,\n", [1, None])]:
        assert cells(scored(dataset, saved(tmp_path, f"a,b\n{text}"))[0]["a"]) == meant


def test_one_row_without_a_header_is_scored(tmp_path):
    dataset = dataset_of(saved(tmp_path, ROWS, "train.csv"), target="2")
    assert columns_of(scored(dataset, saved(tmp_path, "2023;León"))[0]) == {
        "0": [2023],
        "1": ["León"],
    }
