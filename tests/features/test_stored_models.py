"""Media and series through the real flow, and back through MLflow's own loader."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import foldwise


def test_mlflows_model_opens_only_its_media_folder_and_foldwise_any(project):
    for number in range(40):
        (folder := project / "photos" / ("dark", "light")[number % 2]).mkdir(
            parents=True, exist_ok=True
        )
        Image.new("L", (8, 8), number + 200 * (number % 2)).save(folder / f"{number}.png")
    Image.new("L", (8, 8), 230).save(project / "private.png")
    result = foldwise.train("photos", target="label", models="logistic")

    rows = pd.DataFrame({"file": ["light/1.png", "dark/2.png", str(project / "private.png")]})
    served = mlflow.pyfunc.load_model(result.model_uri).predict(rows)
    assert served["prediction"].tolist()[:2] == ["light", "dark"]
    assert "was not opened" in served["problem"][2]
    assert served["probability_light"][2] == pytest.approx(0.5, abs=0.1)
    assert result.predict(rows)["probability_light"][2] > 0.9


def test_mlflows_model_takes_history_from_its_tail_or_from_the_request(project):
    walk = np.random.default_rng(0).normal(size=200).cumsum()
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "level": walk})
    settings = {"columns.level.lags": [1]}
    result = foldwise.train(frame, target="level", models="linear", overrides=settings)
    model = mlflow.pyfunc.load_model(result.model_uri)

    tomorrow = model.predict(pd.DataFrame({"day": ["2024-07-19"]}))
    assert tomorrow["prediction"][0] == pytest.approx(walk[-1], abs=2)
    given = model.predict(pd.DataFrame({"day": ["2024-07-19", "2024-07-20"], "level": [100, None]}))
    assert given["prediction"][0] == pytest.approx(tomorrow["prediction"][0])
    assert given["prediction"][1] > 70
    assert given["problem"].isna().all()
