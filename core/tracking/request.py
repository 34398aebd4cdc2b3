"""What a user asks to have scored or monitored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.loading import is_recipe_file, load_recipe
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.scoring.batches import Batch
from foldwise.sources import redact
from foldwise.sources.secrets import SecretReader
from foldwise.tracking.loading import StoredModel


@dataclass(frozen=True)
class Request:
    job: Literal["score", "monitor"]
    model: str
    data: str | None
    overrides: Sequence[str] = ()

    @property
    def shown(self) -> dict[str, str]:
        """The parameters that Prefect may store."""
        return {"model": redact(self.model), "data": redact(self.data or "")}

    def batch(self, stored: StoredModel, secret: SecretReader) -> Batch:
        """Overrides of the main source apply to the new rows."""
        recipe = self._recipe(stored)
        main, trained_on = next(iter(recipe.sources.items()))
        asked = _with_source(recipe, main, self._source(recipe, trained_on))
        recipe = load_recipe(asked, overrides=self.overrides)
        new_rows = recipe.sources[main]
        return Batch(stored.predictor, _with_source(recipe, main, trained_on), new_rows, secret)

    def _recipe(self, stored: StoredModel) -> Recipe:
        """The recipe's file if that was named, else the recipe stored with the model."""
        if is_recipe_file(self.model):
            return load_recipe(self.model)
        # The cluster that the model was trained on may be long gone.
        return load_recipe(stored.recipe, overrides={"compute.dask": None})

    def _source(self, recipe: Recipe, trained_on: SourceSpec) -> SourceSpec:
        if self.data:
            return trained_on.pointing_at(SourceSpec(path=self.data).anchored(Path.cwd()).location)
        own = [setting for setting in self.overrides if setting.startswith(self.job)]
        source: SourceSpec | None = getattr(load_recipe(recipe, overrides=own), self.job).source
        if source is None:
            raise FoldwiseError(
                f"Name the new data, or give it as `{self.job}.source` in a recipe."
            )
        return source.anchored(recipe.folder)


def _with_source(recipe: Recipe, name: str, source: SourceSpec) -> Recipe:
    return recipe.model_copy(update={"sources": recipe.sources | {name: source}})
