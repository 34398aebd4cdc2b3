"""Published files, against values that were read from them with hand-picked options."""

import json

import pytest
from support.tables import dataset_of, read

from foldwise import FoldwiseError

# The files that cannot be read unaided: what the message says, and the setting that it names.
NEEDS = {
    "ine_2852sc.csv": ("separator may be missing.*replace", {"replace": {'""': ";"}}),
    "ine_unidades_poblacionales.xls": ("several tables.*last_row: 24", {"last_row": 24}),
    "chile_censo_viviendas.xlsx": ("notes rather than a table. Set sheet", {"sheet": 2}),
}


@pytest.fixture(scope="module")
def wild(shared_data):
    return shared_data / "wild"


def test_each_file_gives_its_expected_values(wild, subtests):
    for name, expected in json.loads((wild / "expected.json").read_text("utf-8")).items():
        with subtests.test(name):
            frame = read(wild / name, **NEEDS.get(name, ("", {}))[1])
            assert frame.shape == (expected["rows"], expected["columns"])
            for short, facts in expected["numeric"].items():
                # Under a two-row header, a repeated name is prefixed with its upper heading.
                column = short if short in frame else next(x for x in frame if x.endswith(short))
                assert frame[column].sum() == pytest.approx(facts["sum"], rel=1e-6)
                assert frame[column].isna().sum() == facts["missing"]


@pytest.mark.parametrize("name", NEEDS)
def test_a_file_that_needs_a_setting_names_it(wild, name):
    with pytest.raises(FoldwiseError, match=NEEDS[name][0]):
        read(wild / name)


def test_monthly_totals_are_set_aside_but_a_level_called_total_is_not(wild):
    spending = dataset_of(wild / "sepe_gastos_prestaciones_2019.csv", "Gasto Total Prestación")
    assert (spending.rows_read, spending.rows_set_aside) == (636, 12)
    wages = dataset_of(wild / "ine_salario_edad_sexo.csv", "Total")
    assert set(wages.rejected["rule"]) == {"target: the value is missing"}
