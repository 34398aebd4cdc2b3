from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import cells, columns_of, dataset_of, read, saved, scored

from foldwise import FoldwiseError


def column(folder, written, **settings):
    return read(saved(folder, "\n".join(["when|k", *(f"{x}|a" for x in written)])), **settings)[
        "when"
    ]


@pytest.mark.parametrize("copies", [1, 70])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["01/02/2026", "25/02/2026"], ["2026-02-01", "2026-02-25"]),
        (["1/2/2026", "2/25/2026"], ["2026-01-02", "2026-02-25"]),
        (["01.02.2026", "03.04.2026"], ["2026-02-01", "2026-04-03"]),
        (["25-03-24", "01-04-99"], ["2024-03-25", "1999-04-01"]),
        (["2024/03/05", "2024-3-6", "..", ""], ["2024-03-05", "2024-03-06", None, None]),
        (["25/3/2024 9:05", "1/4/2024 21:05:30"], ["2024-03-25 09:05", "2024-04-01 21:05:30"]),
        (["3/25/2024 12:05 AM", "4/1/2024 1:05 p. m."], ["2024-03-25 00:05", "2024-04-01 13:05"]),
        (
            ["2024-03-05T10:00:00Z", "2024-03-05T10:00:00+02:00"],
            ["2024-03-05 10:00", "2024-03-05 08:00"],
        ),
        (
            ["2024-03-05 10:00:00.25", "2024-03-05 10:00-03:30"],
            ["2024-03-05 10:00:00.25", "2024-03-05 13:30"],
        ),
        (["5 de marzo de 2024", "miércoles, 3 de abril de 2024"], ["2024-03-05", "2024-04-03"]),
        (
            ["05-ene-24", "Mar 3rd, 2024", "4 August 2024"],
            ["2024-01-05", "2024-03-03", "2024-08-04"],
        ),
        (["ene-24", "sept-24", "Dec-99"], ["2024-01", "2024-09", "1999-12"]),
        (
            ["Enero de 2019", "2019-02", "2019M03", "2019T3"],
            ["2019-01", "2019-02", "2019-03", "2019-07"],
        ),
    ],
)
def test_dates_as_written(tmp_path, written, meant, copies):
    assert (
        cells(column(tmp_path, written * copies)) == [x and pd.Timestamp(x) for x in meant] * copies
    )


@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), max_size=90),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"]),
)
def test_any_instant_survives_any_format(tmp_path_factory, instants, day):
    instants = [x.replace(microsecond=0) for x in [*instants, datetime(2024, 3, 25)]]
    written = [x.strftime(f"{day} %H:%M:%S") for x in instants]
    assert cells(column(tmp_path_factory.mktemp("t"), written)) == instants


@pytest.mark.parametrize(
    "written",
    [["01/02/2024", "03/04/2024"], ["25/01/2024", "01/25/2024", "02/26/2024", "27/02/2024"]],
)
def test_an_unknown_or_mixed_order_names_the_setting(tmp_path, written):
    with pytest.raises(FoldwiseError, match=r"columns\.when\.day_first"):
        column(tmp_path, written)


def test_the_order_and_the_format_can_be_stated(tmp_path):
    february = [pd.Timestamp("2024-02-01")]
    assert cells(column(tmp_path, ["01/02/2024"], day_first=True)) == february
    assert (
        cells(column(tmp_path, ["02/01/2024"], columns={"when": {"day_first": False}})) == february
    )
    assert (
        cells(column(tmp_path, ["24/02/01"], columns={"when": {"date_format": "%y/%m/%d"}}))
        == february
    )
    assert cells(column(tmp_path, ["20240201"], columns={"when": {"type": "date"}})) == february


@pytest.mark.parametrize("other", ["25/03/2024", "1,5"])
def test_another_column_can_show_that_the_day_comes_first(tmp_path, other):
    assert read(saved(tmp_path, f"a;b\n01/02/2024;{other}"))["a"].item() == pd.Timestamp(
        "2024-02-01"
    )


@pytest.mark.parametrize("copies", [1, 30])
def test_an_impossible_date_is_set_aside(tmp_path, copies):
    rows = "".join(f"{day}/03/2024,{day}.5\n" for day in range(20, 25)) * copies
    dataset = dataset_of(saved(tmp_path, f"when,y\n{rows}31/02/2024,1.5"))
    assert dataset.rejected[["value", "rule"]].to_numpy().tolist() == [
        ["31/02/2024", "type: not a date"]
    ]


def test_two_digit_years_far_ahead_need_their_century(tmp_path):
    born = ["25/03/45", "29/02/04", "01/01/2050"]
    with pytest.raises(FoldwiseError, match=r"'25/03/45'.*columns\.when\.latest_year"):
        column(tmp_path, born)
    stated = column(tmp_path, born, columns={"when": {"latest_year": 2024}})
    assert cells(stated) == list(pd.to_datetime(["1945-03-25", "2004-02-29", "2050-01-01"]))


def test_eight_digits_are_a_date_under_the_name_of_one(tmp_path):
    text = "fecha_alta,importe,update\n20240131,20240131,20240131\n..,20231201,20241399"
    assert columns_of(read(saved(tmp_path, text))) == {
        "fecha_alta": [pd.Timestamp("2024-01-31"), None],
        "importe": [20240131, 20231201],
        "update": [20240131, 20241399],
    }


def test_version_numbers_are_not_dates(tmp_path):
    assert cells(column(tmp_path, ["1.2.10", "2.1.11"])) == ["1.2.10", "2.1.11"]


class TestScoring:
    @pytest.fixture
    def dataset(self, tmp_path):
        return dataset_of(saved(tmp_path, "when,y\n25/03/2024,1\n02/04/2024,2", "train.csv"))

    def test_the_order_is_learned_once_and_stored(self, tmp_path, dataset):
        for new in (saved(tmp_path, "when\n05/06/2024"), pd.DataFrame({"when": ["05/06/2024"]})):
            assert scored(dataset, new)[0]["when"].item() == pd.Timestamp("2024-06-05")

    def test_a_file_that_shows_another_order_is_believed(self, tmp_path, dataset):
        typed, _ = scored(dataset, saved(tmp_path, "when\n05/06/2024\n05/26/2024"))
        assert typed["when"].dt.month.tolist() == [5, 5]

    def test_an_order_that_nothing_shows_is_a_problem(self, tmp_path):
        dataset = dataset_of(saved(tmp_path, "when,y\n2024-03-25,1\n2024-04-02,2"))
        typed, problem = scored(dataset, pd.DataFrame({"when": ["05/06/2024", "07/07/2024"]}))
        assert cells(typed["when"]) == [None, pd.Timestamp("2024-07-07")]
        assert "day_first" in problem[0]

    def test_two_digit_years_take_the_century_of_the_training_dates(self, tmp_path):
        dataset = dataset_of(saved(tmp_path, "when,y\n1935-03-25,1\n2004-04-02,2"))
        typed, _ = scored(dataset, pd.DataFrame({"when": ["3/25/45 10:30", "3/25/05", None]}))
        assert cells(typed["when"]) == [
            pd.Timestamp("1945-03-25 10:30"),
            pd.Timestamp("2005-03-25"),
            None,
        ]

    def test_zoned_times_become_utc(self, dataset):
        zoned = pd.DataFrame(
            {"when": pd.to_datetime(["2024-06-05 12:00"]).tz_localize("Europe/Madrid")}
        )
        assert scored(dataset, zoned)[0]["when"].item() == pd.Timestamp("2024-06-05 10:00")


class TestExcelSerials:
    """Excel shows 45292 as 1 January 2024, and 36526.75 as 18:00 on 1 January 2000."""

    MEANT = (pd.Timestamp("2024-01-01"), pd.Timestamp("2000-01-01 18:00"), None)

    @pytest.mark.parametrize("copies", [1, 40])
    @pytest.mark.parametrize("timed", ["36526.75", "36526,75"])
    def test_a_declared_date_may_be_a_serial(self, tmp_path, timed, copies):
        found = column(tmp_path, ["45292", timed, ""] * copies, columns={"when": {"type": "date"}})
        assert cells(found) == [*self.MEANT] * copies

    def test_a_workbook_cell_that_lost_its_format(self, tmp_path):
        days = [*pd.date_range("2023-12-25", periods=7), 45292, 12024]
        pd.DataFrame({"when": days, "y": [0.5, 2, 1] * 3}).to_excel(path := tmp_path / "t.xlsx")
        dataset = dataset_of(path)
        assert cells(dataset.frame["when"]) == list(pd.date_range("2023-12-25", periods=8))
        assert dataset.rejected["value"].tolist() == ["12024"]
        assert any("read as Excel's dates" in notice.en for notice in dataset.notices)

    def test_years_and_codes_are_not_serials(self):
        frame = pd.DataFrame({"when": [45292, 2019, 99999, 11111], "y": [1, 2, 3, 4]})
        dataset = dataset_of(frame, columns={"when": {"type": "date", "missing": 11111}})
        assert dataset.rejected["value"].tolist() == ["2019", "99999"]
        assert cells(dataset.frame["when"]) == [self.MEANT[0], None]

    def test_a_model_of_dates_scores_serials_but_not_statas_days(self):
        dataset = dataset_of(pd.DataFrame({"when": ["2020-03-25", "2024-04-02"], "y": [1, 2]}))
        stata = (datetime(2024, 1, 1) - datetime(1960, 1, 1)).days
        typed, problem = scored(dataset, pd.DataFrame({"when": [45292, 36526.75, stata]}))
        assert cells(typed["when"]) == [*self.MEANT]
        assert problem.notna().tolist() == [False, False, True]

    def test_undeclared_serials_are_pointed_out_and_meet_dates_as_serials(self):
        frame = pd.DataFrame({"fecha": [45000, 45100], "sueldo": [45000, 45100], "y": [1, 2]})
        dataset = dataset_of(frame)
        (notice,) = dataset.notices
        assert "): fecha. If so, set `type: date`" in notice.en
        assert not dataset_of(frame, columns={"fecha": {"type": "number"}}).notices
        typed, _ = scored(dataset, pd.DataFrame({"fecha": [self.MEANT[0]], "sueldo": "2024-01-01"}))
        assert cells(typed.iloc[0]) == [45292, None]
