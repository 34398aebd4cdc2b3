"""Takes a recipe through the library's stages, without Prefect or MLflow."""

from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest, validate


def dataset_of(frame, settings):
    """`frame` stands for the main source; None reads the recipe's own."""
    recipe = load_recipe({"sources": "table.csv"} | settings)
    sources = {
        name: ingest(name, spec, recipe, frame=frame) for name, spec in recipe.sources.items()
    }
    return validate(combine(sources, recipe), recipe), recipe
