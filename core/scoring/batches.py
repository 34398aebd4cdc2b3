"""New rows in chunks of bounded size, with the recipe's other sources joined on."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from foldwise.predictor import Predictor
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.search.executor import executor_for
from foldwise.sources import Source, combine, concurrently, ingest, iter_chunks

T = TypeVar("T")

MOST_ROWS = 100_000
_MOST_CELLS = 2_000_000


@dataclass(frozen=True)
class Batch:
    """Rows to score. They stand for the recipe's main table."""

    predictor: Predictor
    recipe: Recipe
    source: SourceSpec
    secret: Callable[[str], str] | None = None

    def map(self, work: Callable[[Predictor, pd.DataFrame], T]) -> Iterator[tuple[Source, T]]:
        """Each chunk as read, in order, with what `work` made of its joined rows."""
        waiting: deque[Source] = deque()

        def tasks() -> Iterator[pd.DataFrame]:
            for chunk, joined in self._joined(self._chunks()):
                waiting.append(chunk)
                yield joined

        with executor_for(self.recipe.compute) as executor:
            for result in executor.map(work, self.predictor, tasks()):
                yield waiting.popleft(), result

    def _chunks(self) -> Iterable[Source]:
        main = next(iter(self.recipe.sources))
        if self.predictor.history is not None:
            # Lagged columns are built from the rows before, so a series is read whole.
            return [ingest(main, self.source, self.recipe, secret=self.secret)]
        rows = min(MOST_ROWS, max(_MOST_CELLS // max(len(self.predictor.inputs), 1), 100))
        return iter_chunks(main, self.source, self.recipe, rows, secret=self.secret)

    def _read(self, name: str) -> Source:
        return ingest(name, self.recipe.sources[name], self.recipe, secret=self.secret)

    def _joined(self, chunks: Iterable[Source]) -> Iterator[tuple[Source, pd.DataFrame]]:
        """Rows that already hold every input are taken as joined."""
        others: dict[str, Source] = {}
        for chunk in chunks:
            if not self.recipe.joins or set(self.predictor.inputs) <= set(chunk.frame):
                yield chunk, chunk.frame
                continue
            others = others or concurrently(self._read, list(self.recipe.sources)[1:])
            names = self.predictor.contract.joined
            yield chunk, combine({chunk.name: chunk, **others}, self.recipe, names).frame
