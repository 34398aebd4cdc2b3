"""Writing small tables, and reading them as a run would."""

import pandas as pd

from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest, ingest_all, validate
from foldwise.sources.inference.table import raise_together
from foldwise.sources.overview import overview


def saved(folder, text, name="table.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def recipe_for(source, target="y", **settings):
    source = source if isinstance(source, dict) else {"path": str(source)}
    sources = {"data": source, **settings.pop("others", {})}
    return load_recipe({"sources": sources, "target": target, **settings})


def table_of(recipe):
    return combine(ingest_all(recipe), recipe)


def read(path, columns=None, **source):
    """Every row and column, typed."""
    location = {"path": str(path)} if path else {}
    recipe = recipe_for(location | source, target="", columns=columns or {})
    found = overview(table_of(recipe), recipe)
    raise_together(found.errors)
    return found.frame


def dataset_of(source, target="y", **settings):
    if isinstance(source, pd.DataFrame):
        recipe = recipe_for({}, target, **settings)
        main = ingest("data", recipe.sources["data"], recipe, frame=source)
        return validate(combine({"data": main}, recipe), recipe)
    recipe = recipe_for(source, target, **settings)
    return validate(table_of(recipe), recipe)


def scored(dataset, new):
    """New rows, from a file or a frame, as the model's contract types them."""
    if not isinstance(new, pd.DataFrame):
        spec = recipe_for("training.csv").sources["data"].pointing_at(str(new))
        new = ingest("data", spec, None).frame
    return dataset.contract.apply(new, dataset.features)


def cells(values):
    """A column as a list, with None for whatever is missing."""
    return [None if pd.isna(value) else value for value in values]


def columns_of(frame):
    return {name: cells(values) for name, values in frame.items()}
