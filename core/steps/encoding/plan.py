"""The plan for encoding."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.columns import Columns
from foldwise.steps.encoding.defaults import ByShape
from foldwise.steps.encoding.diagnosis import diagnose_categories
from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.encoding.foreign import Filled, Foreign
from foldwise.steps.encoding.methods import COLUMN_ENCODERS, ENCODERS, Choices
from foldwise.steps.encoding.numbered import Map
from foldwise.steps.encoding.step import Encode
from foldwise.steps.grid import Grid
from foldwise.steps.own import own_options, own_transformer
from foldwise.steps.preparation import Needs, Option, StagePlan, combine
from foldwise.steps.registry import Settings
from foldwise.target import Target

_USUAL = {"linear": "dummy", "distance": "one_hot", "forest": "one_hot", "boosting": "native"}
# What stands in for the methods that only LightGBM can read.
_WITHOUT_NATIVE = {"native": None, "native_target": "target"}


def plan_encoding(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    features = {name: types[name] for name in train.X.columns}
    grid = Grid.of(recipe, "encode", features)
    # Text with an `encode` of its own is treated as a category.
    special = {
        name: COLUMN_ENCODERS[kind]
        for name, kind in features.items()
        if kind in COLUMN_ENCODERS and name not in grid.columns
    }
    encoding = _Encoding(grid, special, own_options(recipe.prepare.steps), target, recipe)
    grid.check(partial(encoding.steps, Needs("boosting"), {}))
    columns = Columns.of(train.X)
    _check_maps(grid, columns)
    asked = {name: grid.listed(name, "method") for name in features}
    at_end = any(spec.at == "end" for spec in recipe.prepare.steps)
    return StagePlan(diagnose_categories(columns, asked), encoding.alternatives, at_end)


def _check_maps(grid: Grid, columns: Columns) -> None:
    """Every training level needs its number, whichever fold it falls in."""
    for name in (*columns.categories(), *grid.columns):
        if "map" in grid.listed(name, "method"):
            try:
                Map(*grid.listed(name, "values")).fit(pd.Categorical(columns.data[name]))
            except FoldwiseError as error:
                raise FoldwiseError(f"columns.{name}.{error}") from error


@dataclass(frozen=True)
class _Encoding:
    grid: Grid
    special: dict[str, Choices]  # columns of the types that have encoders of their own
    own_steps: list[Option]
    target: Target
    recipe: Recipe

    def alternatives(self, needs: Needs) -> list[Option]:
        offers = [choices(name, needs.style, self.recipe) for name, choices in self.special.items()]
        options = []
        for picks in product(*offers):
            picked = dict(zip(self.special, picks, strict=True))
            params = {key: value for found, _ in picks for key, value in found.items()}
            encoders = {name: Foreign(transformer) for name, (_, transformer) in picked.items()}
            for option in self.grid.options(partial(self.steps, needs, encoders)):
                options.append(Option(option.params | params, option.steps))
        return combine([options, self.own_steps])

    def steps(
        self, needs: Needs, special: dict[str, Any], shared: Settings, own: dict[str, Settings]
    ) -> tuple[Any, ...]:
        columns = {name: self._encoder(needs, settings) for name, settings in own.items()}
        return (Encode(self._encoder(needs, shared), columns | special, needs.trees),)

    def _encoder(self, needs: Needs, settings: Settings) -> Encoder:
        asked = settings.use("method")
        if asked and ":" in asked:
            wrapper = Foreign if needs.trees else Filled
            return wrapper(own_transformer(asked, {}), own=True)
        name = asked or needs.encode
        if needs.style != "boosting":
            name = _WITHOUT_NATIVE.get(name or "", name)
        classes = self.target.classes if self.target.kind == "multiclass" else ()
        straight = needs.style == "linear" and not needs.curved
        settings.update(classes=classes, gaps=needs.trees, straight=straight)
        encoder = ENCODERS.make(name or _USUAL[needs.style], settings)
        if (asked and name) or "max_levels" in settings:
            return encoder
        return ByShape(encoder, needs.style, classes)
