"""Reading, joining and checking the data."""

import pandas as pd

from foldwise import sources
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.tasks import artifacts
from foldwise.tasks.progress import log
from foldwise.tasks.secrets import read_secret
from foldwise.tasks.stage import stage


@stage(done=5)
def ingest(
    name: str, spec: SourceSpec, recipe: Recipe, frame: pd.DataFrame | None = None
) -> sources.Source:
    source = sources.ingest(name, spec, recipe, frame=frame, secret=read_secret)
    log.info("Read %s: %s rows, %d columns", name, f"{len(source.frame):,}", source.frame.shape[1])
    return source


@stage(done=8)
def combine(
    read: dict[str, sources.Source], recipe: Recipe, like: sources.Table | None = None
) -> sources.Table:
    """With `like`, the joins repeat what they learned there."""
    return sources.combine(read, recipe, () if like is None else like.joined)


@stage(done=12)
def validate(table: sources.Table, recipe: Recipe) -> sources.Dataset:
    dataset = sources.validate(table, recipe)
    artifacts.publish_validation(dataset, recipe.name)
    return dataset
