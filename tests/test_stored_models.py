import shutil
from pathlib import Path

import pandas as pd
import pytest

from foldwise.tracking.pyfunc import PREDICTOR_FILE, read_predictor
from foldwise.tracking.store import FORMAT


@pytest.mark.parametrize("stored_format", range(1, FORMAT + 1))
def test_stored_models_of_every_family_and_step_predict_as_they_did(
    stored_format, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    archive = Path(__file__).with_name(f"stored_models_format_{stored_format}.tar.xz")
    shutil.unpack_archive(archive, filter="data")
    rows = pd.read_csv("table.csv", dtype=str)
    for column in ("picture", "sound", "clip"):
        rows[column] = f"{tmp_path}/" + rows[column]
    stored = sorted(Path().glob("*.pkl"))
    assert len(stored) > 60
    for path in stored:
        shutil.copy(path, PREDICTOR_FILE)
        model = read_predictor(tmp_path)
        answers = model.predict(rows).drop(columns="problem")
        expected = pd.read_csv(path.with_suffix(".csv")).drop(columns="problem")
        # Video decoders round differently from one build and processor to another.
        tolerance = 1e-2 if "clip" in model.inputs else 1e-5
        pd.testing.assert_frame_equal(
            answers, expected, check_dtype=False, rtol=tolerance, atol=tolerance, obj=path.name
        )
