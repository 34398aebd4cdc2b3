"""What the score and monitor flows share: from their parameters to a batch of rows."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import is_recipe_file, load_recipe
from foldwise.schemas.operations import BatchSpec
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.schemas.split import ComputeSpec
from foldwise.scoring.batches import Batch
from foldwise.tasks.secrets import read_secret
from foldwise.tracking.loading import StoredModel

Model = Annotated[
    str, Field(description="A recipe's file or name (its champion), a run id or an MLflow URI.")
]
Data = Annotated[str, Field(description="The new rows' path or URL. Blank: the recipe's.")]


def recipe_for(model: str, stored: StoredModel, dask: str | None = None) -> Recipe:
    """The recipe's file if that was named, else the recipe stored with the model."""
    if is_recipe_file(model):
        recipe = load_recipe(model)
    else:
        # The cluster that the model was trained on may be long gone.
        recipe = stored.recipe.model_copy(update={"compute": ComputeSpec(workers=None)})
    return load_recipe(recipe, overrides={"compute.dask": dask}) if dask else recipe


def batch_of(stored: StoredModel, recipe: Recipe, data: str | None, default: BatchSpec) -> Batch:
    if data:
        main = next(iter(recipe.sources.values()))
        source = main.pointing_at(SourceSpec(path=data).anchored(Path.cwd()).location)
    elif default.source is not None:
        source = default.source.anchored(recipe.folder)
    else:
        raise FoldwiseError("Name the new data, or give it as `source` in the recipe.")
    return Batch(stored.predictor, recipe, source, read_secret)
