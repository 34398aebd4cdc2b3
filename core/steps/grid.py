"""From the recipe's lists to one set of settings for each combination."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.prepare import Stage
from foldwise.schemas.recipe import Recipe
from foldwise.steps.preparation import Option
from foldwise.steps.registry import Settings

_NOT_SEARCHED = ("by", "interval", "values")

Build = Callable[[Settings, dict[str, Settings]], tuple[Any, ...]]


@dataclass(frozen=True)
class Grid:
    """One stage's lists: for all columns (under None), and for the columns that override them."""

    stage: str
    lists: dict[tuple[str | None, str], list[Any]]

    @classmethod
    def of(cls, recipe: Recipe, stage: str, columns: Collection[str]) -> Self:
        for role, name in recipe.role_columns().items():
            if name not in columns and getattr(recipe.columns.get(name), stage, None):
                raise FoldwiseError(
                    f"columns.{name}.{stage} is for features, and '{name}' is the {role}. Remove "
                    "it; to limit its values use min and max, to transform a target prepare.target."
                )
        specs: dict[str | None, Stage | None] = {None: getattr(recipe.prepare, stage)}
        specs |= {n: getattr(spec, stage) for n, spec in recipe.columns.items() if n in columns}
        lists = {
            (column, key): [values] if key in _NOT_SEARCHED else values
            for column, spec in specs.items()
            for key, values in spec or ()
            if values is not None
        }
        return cls(stage, lists)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for column, _ in self.lists if column is not None))

    def listed(self, column: str, key: str) -> list[Any]:
        """The values searched for this column: its own, else those for all columns."""
        return self.lists.get((column, key)) or self.lists.get((None, key), [])

    def options(self, build: Build) -> list[Option]:
        """The steps that `build(shared, by_column)` makes of each distinct combination."""
        options: list[Option] = []
        for steps, used in self._built(build):
            params = {self._label(*k): v for k, v in used.items() if len(self.lists[k]) > 1}
            if all(params != option.params for option in options):
                options.append(Option(params, steps))
        return options

    def check(self, build: Build) -> None:
        """Refuse a wrong name, or a setting that none of the chosen methods takes."""
        used = {key for _, chosen in self._built(build) for key in chosen}
        for column, key in self.lists:
            if (column, key) not in used:
                place = "prepare" if column is None else f"columns.{column}"
                raise FoldwiseError(
                    f"{place}.{self.stage}.{key} has no effect with the chosen method. "
                    "Name a method that takes it, or remove it."
                )

    def _built(self, build: Build) -> Iterator[tuple[tuple[Any, ...], dict[Any, Any]]]:
        for values in product(*self.lists.values()):
            chosen = dict(zip(self.lists, values, strict=True))
            shared = Settings({key: v for (column, key), v in chosen.items() if column is None})
            own = {
                name: Settings(shared | {key: v for (c, key), v in chosen.items() if c == name})
                for name in self.columns
            }
            steps = build(shared, own)
            used = {(None, key) for key in shared.used} | {
                (name if (name, key) in chosen else None, key)
                for name, settings in own.items()
                for key in settings.used
            }
            yield steps, {key: value for key, value in chosen.items() if key in used}

    def _label(self, column: str | None, key: str) -> str:
        parts = (column, self.stage, None if key == "method" else key)
        return ".".join(part for part in parts if part is not None)
