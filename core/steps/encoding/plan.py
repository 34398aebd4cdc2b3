"""The plan for encoding."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from foldwise.rows import Rows
from foldwise.schemas.recipe import ColumnSpec, Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.encoding.defaults import ByShape
from foldwise.steps.encoding.encoder import Encoder
from foldwise.steps.encoding.foreign import Foreign
from foldwise.steps.encoding.methods import COLUMN_ENCODERS, ENCODERS, Choices
from foldwise.steps.encoding.step import Encode
from foldwise.steps.grid import Grid
from foldwise.steps.preparation import Diagnosis, Needs, Option, StagePlan
from foldwise.steps.registry import Settings, load_object
from foldwise.target import Target

_USUAL = {"linear": "dummy", "distance": "one_hot", "forest": "one_hot", "boosting": "native"}
# What stands in for the methods that only LightGBM can read.
_WITHOUT_NATIVE = {"native": None, "native_target": "target"}


def plan_encoding(
    train: Rows, types: dict[str, ColumnType], target: Target, recipe: Recipe
) -> StagePlan:
    features = {name: types[name] for name in train.X.columns}
    special = {n: COLUMN_ENCODERS[kind] for n, kind in features.items() if kind in COLUMN_ENCODERS}
    grid = Grid.of(recipe, "encode", features.keys() - special.keys())
    encoding = _Encoding(grid, special, target, recipe)
    grid.check(partial(encoding.steps, Needs("boosting"), {}))
    return StagePlan(Diagnosis(), encoding.alternatives)


@dataclass(frozen=True)
class _Encoding:
    grid: Grid
    special: dict[str, Choices]  # columns of the types that have encoders of their own
    target: Target
    recipe: Recipe

    def alternatives(self, needs: Needs) -> list[Option]:
        offers = [
            choices(name, self.recipe.columns.get(name) or ColumnSpec(), needs.style, self.recipe)
            for name, choices in self.special.items()
        ]
        options = []
        for picks in product(*offers):
            picked = dict(zip(self.special, picks, strict=True))
            params = {key: value for found, _ in picks for key, value in found.items()}
            encoders = {name: Foreign(transformer) for name, (_, transformer) in picked.items()}
            for option in self.grid.options(partial(self.steps, needs, encoders)):
                options.append(Option(option.params | params, option.steps))
        return options

    def steps(
        self, needs: Needs, special: dict[str, Any], shared: Settings, own: dict[str, Settings]
    ) -> tuple[Any, ...]:
        columns = {name: self._encoder(needs, settings) for name, settings in own.items()}
        return (Encode(self._encoder(needs, shared), columns | special, needs.trees),)

    def _encoder(self, needs: Needs, settings: Settings) -> Encoder:
        asked = settings.use("method")
        if asked and ":" in asked:
            return Foreign(load_object(asked)(), own=True)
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
