"""One table saved in many ways has to train and score alike, whole or in chunks."""

import numpy as np
import pandas as pd
import pytest
from support.library import study_of
from support.tables import columns_of, dataset_of, recipe_for, saved

from foldwise.schemas.sources import SourceSpec
from foldwise.sources import ingest, iter_chunks

SWAP = str.maketrans(".,", ",.")


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    size = 120
    frame = pd.DataFrame(
        {
            "día": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, size), "D"),
            "renta": random.uniform(500, 90_000, size).round(2),
            "votos": random.integers(1000, 9000, size),
            "tasa": random.uniform(2, 60, size).round(1),
            "cp": random.choice(["02134", "28001", "08002"], size),
            "ciudad": random.choice(["Málaga", "A Coruña", "León"], size),
            "socio": random.choice([True, False], size),
        }
    )
    frame["y"] = (
        frame.renta / 9000 + frame.votos / 900 + frame.socio + random.normal(size=size)
    ).round(2)
    frame.loc[[3, 50], "renta"] = np.nan
    return frame


def spanish(table):
    def number(style):
        return lambda x: ".." if np.isnan(x) else style.format(x).translate(SWAP)

    return table.assign(
        día=table.día.dt.strftime("%d/%m/%Y"),
        renta=table.renta.map(number("{:,.2f} €")),
        votos=table.votos.map(number("{:,}")),
        tasa=table.tasa.map(number("{} %")),
        ciudad=table.ciudad.mask(table.index % 9 == 0, table.ciudad.str.upper() + " "),
        socio=table.socio.map({True: "Sí", False: "No"}),
        y=table.y.map(number("{}")),
    )


def american(table):
    return table.assign(
        día=table.día.dt.strftime("%m/%d/%y"),
        renta=table.renta.map("${:,.2f}".format, na_action="ignore"),
        votos=table.votos.map("{:,}".format),
        socio=table.socio.map({True: "yes", False: "no"}),
    )


def published(table, path):
    text = spanish(table).to_csv(sep=";", index=False).replace("\n", ";\r\n")
    path.write_bytes(f"Renta, por ciudad\r\n\r\n{text}\r\nFuente: propia\r\n".encode("cp1252"))


SAVES = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "published.csv": published,
    "unicode.txt": lambda table, path: spanish(table).to_csv(
        path, sep="\t", index=False, encoding="utf-16"
    ),
    "american.csv": lambda table, path: american(table).to_csv(
        path, index=False, encoding="utf-8-sig"
    ),
    "typed.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "as_text.xlsx": lambda table, path: spanish(table).to_excel(path, index=False),
    "table.parquet": lambda table, path: table.to_parquet(path),
    "table.jsonl": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
}


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for name, save in SAVES.items():
        save(table, folder / name)
    return folder


@pytest.fixture(scope="module")
def reference(table):
    return study_of(table, "y", models="linear").predictor.predict(table)["prediction"]


@pytest.mark.parametrize("trained_on", SAVES)
def test_any_save_trains_the_model_that_scores_any_other(files, table, reference, trained_on):
    study = study_of(files / trained_on, "y", models="linear")
    assert columns_of(study.split.dataset.frame) == columns_of(table)
    for name in SAVES:
        raw = ingest("data", SourceSpec(path=str(files / name)), None).frame
        result = study.predictor.predict(raw)
        assert result["problem"].isna().all()
        np.testing.assert_allclose(result["prediction"], reference, rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("name", SAVES)
@pytest.mark.parametrize("rows", [7, 120, 1000])
def test_chunks_are_the_whole_in_parts(files, name, rows):
    spec = SourceSpec(path=str(files / name))
    whole, chunks = ingest("data", spec, None), list(iter_chunks("data", spec, None, rows))
    assert [len(x.frame) for x in chunks[:-1]] == [rows] * (len(chunks) - 1)
    pd.testing.assert_frame_equal(
        pd.concat([x.frame for x in chunks], ignore_index=True), whole.frame
    )
    np.testing.assert_array_equal(np.concatenate([x.rows for x in chunks]), whole.rows)
    assert {x.digest for x in chunks} == {whole.digest}


def test_the_first_chunk_is_read_as_the_last_row_of_the_file_shows(tmp_path):
    dataset = dataset_of(
        saved(tmp_path, "x,when,y\n0.5,03/25/2024,1\n9000.5,04/02/2024,2", "train.csv")
    )
    filler = "z" * 100
    rows = f"1.234\t05/06/2024\t{filler}\n" * 60_000 + f"7,5\t25/06/2024\t{filler}"
    recipe = recipe_for(saved(tmp_path, f"x\twhen\tfiller\n{rows}"))
    first = next(iter_chunks("data", recipe.sources["data"], recipe, 100))
    typed, _ = dataset.contract.apply(first.frame, dataset.features)
    assert typed.iloc[0].tolist() == [1234, pd.Timestamp("2024-06-05")]


def test_a_wide_file_of_several_blocks_keeps_every_value(tmp_path):
    values = np.random.default_rng(0).normal(size=(5000, 300)).round(6)
    pd.DataFrame(values).add_prefix("x").to_csv(path := tmp_path / "wide.csv", index=False)
    np.testing.assert_array_equal(dataset_of(path, "x0").frame, values)


def test_chunks_share_columns_and_dtypes_when_files_differ(tmp_path):
    saved(tmp_path, '{"a": 1, "b": null}\n{"a": 2, "b": null}', "1.jsonl")
    saved(tmp_path, '{"a": 1.5, "b": 3, "c": "x"}\n{"a": 2, "b": 4}', "2.jsonl")
    first, second = (x.frame for x in iter_chunks("data", SourceSpec(path=str(tmp_path)), None, 2))
    assert first.dtypes.equals(second.dtypes)
    assert columns_of(first) == {"a": [1, 2], "b": [None, None], "c": [None, None]}
