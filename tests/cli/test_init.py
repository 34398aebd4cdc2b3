import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

from foldwise.schemas.json_schema import recipe_schema

SCHEMA = json.loads(recipe_schema())


@pytest.fixture
def table(project):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": range(60),
            "size: m2 #1": random.uniform(40, 200, 60).round(1),
            "no": random.choice(["a, b", "{c}\nd: 1"], 60),
            "2019": random.integers(0, 9, 60),
            "same": 1,
        }
    )
    frame["price [€]"] = 2 * frame["size: m2 #1"] + random.normal(size=60)
    frame.to_csv(project / "año 1.csv", sep=";", decimal=",", index=False)
    return "año 1.csv"


def test_the_recipe_trains_unchanged_and_as_the_table_does(table, command):
    assert command("init", table, "--target", "price [€]", "--out", "recipes/r.yaml").status == 0
    jsonschema.validate(yaml.safe_load(Path("recipes/r.yaml").read_text("utf-8")), SCHEMA)
    quick = ("--models", "linear", "--json")
    direct = command("train", table, "--target", "price [€]", *quick).json
    assert command("train", "recipes/r.yaml", *quick).json["test"] == direct["test"]


def test_it_warns_before_it_declares_serial_dates_to_be_numbers(project, command):
    (project / "t.csv").write_text("fecha,y\n45292,1\n45300,2\n")
    assert "fecha. If so, set `type: date`" in command("init", "t.csv", "--target", "y").out


def test_settings_are_kept_and_an_existing_recipe_is_not_replaced(table, command):
    settings = ("--set", "columns.2019.min=0", "--set", "split.folds=3")
    command("init", table, "--target", "price [€]", *settings)
    written = Path("recipe.yaml").read_text("utf-8")
    recipe = yaml.safe_load(written)
    assert recipe["columns"]["2019"] == {"type": "number", "min": 0}
    assert recipe["split"] == {"folds": 3}
    assert "exists already" in command("init", table, "--target", "id").err
    assert Path("recipe.yaml").read_text("utf-8") == written


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "recipe.schema.json"
    assert json.loads(published.read_text("utf-8")) == SCHEMA, (
        "run: python -m foldwise.schemas.json_schema > docs/recipe.schema.json"
    )


def test_the_schema_takes_shorthands_and_refuses_unknown_keys():
    recipe = {
        "sources": {"a": "a.csv", "b": {"path": "b.xlsx", "sheet": 2, "missing": -9}},
        "joins": [{"source": "b", "keys": "k", "as_of": "day"}],
        "target": "y",
        "models": ["ridge"],
        "prepare": {"impute": {"method": ["median", "knn"]}, "scale": {"method": "standard"}},
    }
    jsonschema.validate(recipe, SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(recipe | {"columns": {"x": {"mn": 0}}}, SCHEMA)
