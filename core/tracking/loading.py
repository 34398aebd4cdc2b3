"""A stored model's parts. Reading them needs no MLflow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from foldwise.monitoring.reference import Reference
from foldwise.predictor import Predictor
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.tracking.lookup import Place, look_up
from foldwise.tracking.pyfunc import PREDICTOR_FILE, read_predictor
from foldwise.tracking.stored_recipe import parse_recipe

RECIPE_FILE = "recipe.json"
REFERENCE_FILE = "reference.json"


@dataclass(frozen=True)
class StoredModel:
    uri: str  # names this very model, even after its alias has moved on
    folder: Path

    @cached_property
    def predictor(self) -> Predictor:
        return read_predictor(self._data)

    @cached_property
    def recipe(self) -> Recipe:
        return parse_recipe((self._data / RECIPE_FILE).read_text())

    @cached_property
    def reference(self) -> Reference:
        return Reference.from_json((self._data / REFERENCE_FILE).read_text())

    @property
    def _data(self) -> Path:
        return self.folder / "data" / "foldwise"


def load_model(model: str | Path, find: Callable[[str], Place] = look_up) -> StoredModel:
    """`model` is a run id, a name (its champion), a recipe file, an MLflow URI or a folder."""
    uri, folder = find(str(model))
    stored = StoredModel(uri, Path(folder))
    if not (stored._data / PREDICTOR_FILE).is_file():
        raise FoldwiseError(f"'{model}' is not a model that foldwise trained.")
    return stored
