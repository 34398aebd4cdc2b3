"""What the score and monitor flows share: from their parameters to a batch of rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import is_recipe_file, load_recipe
from foldwise.schemas.operations import BatchSpec
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.scoring.batches import Batch
from foldwise.tasks.secrets import read_secret
from foldwise.tracking.loading import StoredModel

Model = Annotated[
    str, Field(description="A recipe's file or name (its champion), a run id or an MLflow URI.")
]
Data = Annotated[str, Field(description="The new rows' path or URL. Blank: the recipe's.")]


def recipe_for(model: str, stored: StoredModel) -> Recipe:
    """The recipe's file if that was named, else the recipe stored with the model."""
    if is_recipe_file(model):
        return load_recipe(model)
    # The cluster that the model was trained on may be long gone.
    return load_recipe(stored.recipe, overrides={"compute.dask": None})


def batch_of(
    stored: StoredModel,
    recipe: Recipe,
    data: str | None,
    default: BatchSpec,
    overrides: Sequence[str],
) -> Batch:
    """Overrides of the main source apply to the new rows."""
    main, trained_on = next(iter(recipe.sources.items()))
    if data:
        source = trained_on.pointing_at(SourceSpec(path=data).anchored(Path.cwd()).location)
    elif default.source is not None:
        source = default.source.anchored(recipe.folder)
    else:
        raise FoldwiseError("Name the new data, or give it as `source` in the recipe.")
    recipe = load_recipe(_with_source(recipe, main, source), overrides=overrides)
    new_rows = recipe.sources[main]
    return Batch(stored.predictor, _with_source(recipe, main, trained_on), new_rows, read_secret)


def _with_source(recipe: Recipe, name: str, source: SourceSpec) -> Recipe:
    return recipe.model_copy(update={"sources": recipe.sources | {name: source}})
