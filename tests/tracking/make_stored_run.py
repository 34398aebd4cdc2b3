"""Writes the stored run of the present format, which every later release must open.

Run it only for a new format, and keep the archives of the earlier ones:
python tests/tracking/make_stored_run.py
"""

import contextlib
import json
import sqlite3
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import foldwise
from foldwise.tracking.store import FORMAT, relocate

HERE = Path(__file__).resolve().parent
NEUTRAL = Path("/project")
RECIPES = {
    "spend": {"models": {"ridge": {"alpha": [1]}}},
    "keen": {"models": {"logistic": {"C": [1]}, "boosting": {"n_estimators": [5]}, "ensemble": {}}},
}


def train_all():
    sys.path.insert(0, str(HERE.parent))
    from support.customers import customers

    table = customers(120)
    table.loc[::9, "children"] = np.nan
    table.assign(keen=np.where(table["spend"] > 105, "yes", "no")).to_csv("table.csv", index=False)
    new = customers(6, seed=1).drop(columns="spend")
    expected = {"rows": new.to_dict("list")}
    for target, settings in RECIPES.items():
        exclude = [other for other in RECIPES if other != target]
        recipe = {"sources": "table.csv", "target": target, "exclude": exclude, "explain": "none"}
        result = foldwise.train(recipe | settings)
        answers = result.predict(new).drop(columns="problem").to_dict("list")
        expected[target] = {"run_id": result.run_id, "answers": answers}
    Path("expected.json").write_text(json.dumps(expected))


def pack(folder, archive):
    relocate(folder / "mlruns" / "mlflow.db", NEUTRAL / "mlruns")
    with contextlib.closing(sqlite3.connect("mlruns/mlflow.db")) as connection:
        connection.execute("vacuum")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_LZMA) as packed:
        for path in [Path("table.csv"), Path("expected.json"), *sorted(Path("mlruns").rglob("*"))]:
            if path.is_file() and path.suffix != ".svg":
                content = path.read_bytes()
                if path.suffix not in (".db", ".pkl", ".parquet"):
                    content = content.replace(bytes(folder), bytes(NEUTRAL))
                for place in (folder, HERE.parents[1], Path(sys.prefix)):
                    assert bytes(place) + b"/" not in content, f"{path} names {place}"
                packed.writestr(str(path), content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        train_all()
        pack(Path.cwd(), HERE / f"stored_run_format_{FORMAT}.zip")
