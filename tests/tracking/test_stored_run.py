import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import foldwise
from foldwise.tracking.store import FORMAT, open_store


@pytest.mark.parametrize("stored_format", range(1, FORMAT + 1))
def test_a_store_of_every_format_opens_and_its_models_predict_as_they_did(command, stored_format):
    shutil.rmtree("mlruns")
    shutil.unpack_archive(Path(__file__).with_name(f"stored_run_format_{stored_format}.zip"))
    expected = json.loads(Path("expected.json").read_text())
    rows = pd.DataFrame(expected.pop("rows"))
    for name, stored in expected.items():
        answers = foldwise.load(name).predict(rows).drop(columns="problem")
        pd.testing.assert_frame_equal(answers, pd.DataFrame(stored["answers"]), rtol=1e-6)
        assert "report.html" in [f.path for f in open_store().list_artifacts(stored["run_id"])]
    assert command("monitor", "keen", "table.csv", "--json").json["alerts"] == []
    assert command("rerun", expected["spend"]["run_id"], "--json").json["same_data"]
