import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import cells, dataset_of, read, saved, scored

from foldwise import FoldwiseError

SPANISH = str.maketrans(".,", ",.")
# Few cells are read one by one and many by Arrow's kernels, which have to agree.
both_routes = pytest.mark.parametrize("copies", [1, 40])


def column(folder, written, delimiter=";", copies=1, **settings):
    lines = [f'"{cell}"{delimiter}a' for cell in written * copies]
    path = saved(folder, "\n".join([f"x{delimiter}k", *lines]))
    return read(path, **settings)["x"]


@both_routes
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["25.896,82", "25.896", "-7,5", "0"], [25896.82, 25896, -7.5, 0]),
        (["1,234.5", "1,234", "7"], [1234.5, 1234, 7]),
        (["1.234.567", "7.949"], [1234567, 7949]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["1 234,5", "12\u00a0345,25", "1\u202f000"], [1234.5, 12345.25, 1000]),
        (["1'234.50", "12"], [1234.5, 12]),
        (["1.234,50 €", "-3,00 €", "12 €"], [1234.5, -3, 12]),
        (["$1,234.50", "-$3.00", "($5.25)", "$ (6.00)", "$-1.5"], [1234.5, -3, -5.25, -6, -1.5]),
        (["EUR 12,5", "EUR 3"], [12.5, 3]),
        (["12,5 %", "100%", "0%"], [12.5, 100, 0]),
        (["4.6572132E7", "1e-3", "+5", ".5"], [46572132, 0.001, 5, 0.5]),
        (["1,5E+03", "2,25"], [1500, 2.25]),
        (["−3,5", "4,5-", " 2,5 "], [-3.5, -4.5, 2.5]),
        (["1,5", "2.5", "3"], [1.5, 2.5, 3]),
        (["950", "1.200", "12.500", "3"], [950, 1200, 12500, 3]),
        (["1,234", "5,678"], [1.234, 5.678]),
        (["*", "-", "..", "?", "", "NA", "n/d", "#DIV/0!", "0", "2,5"], [None] * 8 + [0, 2.5]),
        (["NaN", " NA ", "1.5"], [None, None, 1.5]),
    ],
)
def test_numbers_as_written(tmp_path, written, meant, copies):
    assert cells(column(tmp_path, written, copies=copies)) == meant * copies


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=90),
    st.sampled_from(["{:.2f}", "{:,.2f}", "{:,.2f} €", "${:,.2f}", "{:.2f}%"]),
    st.booleans(),
)
def test_any_amount_survives_any_locale(tmp_path_factory, hundredths, style, spanish):
    amounts = [value / 100 for value in hundredths]
    written = [style.format(x).translate(SPANISH if spanish else {}) for x in amounts]
    assert cells(column(tmp_path_factory.mktemp("t"), written)) == amounts


def test_a_cell_far_down_decides_for_the_whole_column(tmp_path):
    values = column(tmp_path, ["1.234"] * 3000 + ["7,5"])
    assert values.iloc[[0, -1]].tolist() == [1234, 7.5]


def test_other_columns_decide_for_one_that_shows_nothing(tmp_path):
    assert read(saved(tmp_path, "a;b\n7.949;1,5\n1.234;2,5"))["a"].tolist() == [7949, 1234]
    assert read(saved(tmp_path, "a;b\n7.949;1.5\n1.234;2.5"))["a"].tolist() == [7.949, 1.234]


def test_commas_as_delimiters_imply_a_decimal_point(tmp_path):
    assert cells(column(tmp_path, ["1.234", "5.678"], ",")) == [1.234, 5.678]
    assert cells(column(tmp_path, ["1,234", "5,678"], ",")) == [1234, 5678]


@pytest.mark.parametrize(
    ("written", "delimiter"),
    [
        (["1.234", "5.678"], ";"),
        (["1,234", "5,678"], "\t"),
        (["950", "1.200", "12.500"], ","),
        (["1,5", "2.5", "1.234"], ";"),
    ],
)
def test_true_ambiguity_names_the_column_and_the_setting(tmp_path, written, delimiter):
    with pytest.raises(FoldwiseError, match=r"olumn 'x'.*columns\.x\.decimal"):
        column(tmp_path, written, delimiter)


@pytest.mark.parametrize(("mark", "meant"), [(",", [950, 1200]), (".", [950, 1.2])])
def test_the_mark_can_be_stated_for_a_column_or_a_source(tmp_path, mark, meant):
    assert cells(column(tmp_path, ["950", "1.200"], columns={"x": {"decimal": mark}})) == meant
    assert cells(column(tmp_path, ["950", "1.200"], decimal=mark)) == meant


@both_routes
@pytest.mark.parametrize("junk", ["1.23.4", "12,34,5", "inf", "about 5", "5 k", "0x1F", "1_000"])
def test_a_malformed_number_is_never_read_as_another(tmp_path, junk, copies):
    good = [f"{n}.5" for n in range(20)] * copies
    lines = [f'"{cell}",{at}.25' for at, cell in enumerate([junk, *good])]
    dataset = dataset_of(saved(tmp_path, "\n".join(["x,y", *lines])))
    assert dataset.rejected.to_numpy().tolist() == [["data", 2, "x", junk, "type: not a number"]]


def test_two_currencies_are_not_added_up_as_one(tmp_path):
    assert cells(column(tmp_path, [f"{n},5 €" for n in range(20)] + ["3,5 $"]))[-2:] == [19.5, None]


def test_a_unit_shared_by_the_column_is_dropped(tmp_path):
    assert cells(column(tmp_path, [f"{n} kg" for n in range(50, 70)])) == list(range(50, 70))


@pytest.mark.parametrize(
    "written",
    [
        ["02134", "2134", "10001"],
        ["12345678901234567891", "12345678901234567892"],
        ["0", "1", "2", "3+", "3+", "1"],
        ["50-", "55-", "60-"],
        ["1 year", "2 years", "1 year"],
    ],
)
def test_codes_and_scales_stay_as_written(tmp_path, written):
    assert cells(column(tmp_path, written)) == written


def test_one_padded_number_does_not_make_codes(tmp_path):
    assert cells(column(tmp_path, ["05", *map(str, range(200))])) == [5, *range(200)]


def test_declared_codes_are_missing_however_they_are_written(tmp_path):
    values = column(
        tmp_path, ["-9", "-9,0", "NS", "0", "1,5"], columns={"x": {"missing": [-9, "ns"]}}
    )
    assert cells(values) == [None, None, None, 0, 1.5]
    assert cells(column(tmp_path, ["999", "3"], missing=999)) == [None, 3]


def test_a_number_among_text_cells_is_not_reread_with_their_mark():
    frame = pd.DataFrame({"x": [1.234, "2.500,5", "1.234"], "y": [1.5, 2, 3]})
    assert dataset_of(frame).frame["x"].tolist() == [1.234, 2500.5, 1234]


class TestScoring:
    @pytest.fixture
    def spanish(self, tmp_path):
        text = "x;z;y\n1.234,5;0,5;1\n980;1,5;2\n25.000;2,5;3"
        return dataset_of(saved(tmp_path, text, "train.csv"))

    @pytest.mark.parametrize(
        ("text", "meant"),
        [
            ("x;z\n7.949;1", [7949]),
            ("x,z\n7949.5,1\n1.234,2", [7949.5, 1.234]),
            ('x,z\n"7,949",1.5', [7949]),
            ('x,z\n"7,949",1', [7949]),
            ('x\tz\n"$7,949.00"\t1', [7949]),
        ],
    )
    def test_a_file_in_any_locale(self, tmp_path, spanish, text, meant):
        typed, problem = scored(spanish, saved(tmp_path, text))
        assert typed["x"].tolist() == meant
        assert problem.isna().all()

    def test_one_row_of_text_takes_the_stored_mark(self, spanish):
        assert scored(spanish, pd.DataFrame({"x": ["7.949"], "z": [1]}))[0]["x"].item() == 7949

    def test_a_cell_that_nothing_decides_is_a_problem(self, tmp_path):
        dataset = dataset_of(saved(tmp_path, "x;y\n0,5;1\n9.000,5;2", "train.csv"))
        typed, problem = scored(dataset, saved(tmp_path, "x,other\n1.234,a\n12,b"))
        assert cells(typed["x"]) == [None, 12]
        assert "thousands separator" in problem[0]

    @pytest.mark.parametrize("other", ["0,5", "1"])
    def test_a_whole_number_is_not_read_a_thousand_times_too_small(self, tmp_path, other):
        dataset = dataset_of(saved(tmp_path, "x;y\n950;0,5\n8400;1,5", "train.csv"))
        typed, problem = scored(dataset, saved(tmp_path, f"x;y\n6,334;{other}\n6.334;1"))
        assert cells(typed["x"]) == [None, 6334]
        assert "thousands separator" in problem[0]

    def test_percentages_and_fractions_are_not_confused(self, tmp_path):
        percent = dataset_of(saved(tmp_path, "x,y\n12%,1\n55%,2", "a.csv"))
        typed, problem = scored(percent, pd.DataFrame({"x": [0.3, 30]}))
        assert cells(typed["x"]) == [None, 30]
        assert "fraction" in problem[0]
        fractions = dataset_of(pd.DataFrame({"x": [0.12, 0.55], "y": [1, 2]}))
        np.testing.assert_allclose(scored(fractions, saved(tmp_path, "x,k\n30%,a"))[0]["x"], 0.3)
