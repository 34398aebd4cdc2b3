"""A run through the library's stages, without Prefect and MLflow."""

import pandas as pd

from foldwise.schemas.loading import load_recipe
from foldwise.sources import combine, ingest, validate
from foldwise.steps import Preparation
from foldwise.training import stages


def split_of(data, target=None, **settings):
    """`data` is a DataFrame, a path or a recipe; `settings` are top-level recipe keys."""
    frame = data if isinstance(data, pd.DataFrame) else None
    overrides = settings if target is None else {"target": target, **settings}
    recipe = load_recipe(data if frame is None else None, overrides=overrides)
    main = next(iter(recipe.sources))
    sources = {
        name: ingest(name, spec, recipe, frame=frame if name == main else None)
        for name, spec in recipe.sources.items()
    }
    dataset = validate(combine(sources, recipe), recipe)
    test_table = None
    if recipe.split.test_source:
        sources[main] = ingest(main, recipe.split.test_source, recipe)
        test_table = combine(sources, recipe, joined=dataset.contract.joined)
    return stages.split(dataset, recipe, test_table)


def study_of(data, target=None, **settings):
    split = split_of(data, target, **settings)
    preparation = Preparation(
        stages.handle_missing(split),
        stages.handle_outliers(split),
        stages.normalize(split),
        stages.encode(split),
    )
    return stages.search(split, preparation)
