"""Telling whether two runs had the same data and settings."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version

from foldwise.evaluation.study import Split
from foldwise.features.cache import Cache
from foldwise.features.files import file_digest
from foldwise.schemas.operations import OperationSettings
from foldwise.schemas.recipe import Recipe
from foldwise.tracking.stored_recipe import dump_recipe

DIGEST_LENGTH = 12


def fingerprint(recipe: Recipe, data_digests: Iterable[str]) -> str:
    """Equal for two runs that would train the same model."""
    settings = json.loads(dump_recipe(recipe))["recipe"]
    unrelated = {"compute", *OperationSettings.model_fields} - {"promotion"}
    deciding = {key: value for key, value in settings.items() if key not in unrelated}
    return short_digest(json.dumps([deciding, *data_digests, version("foldwise")]).encode())


def with_media_digest(split: Split) -> Split:
    """A table only names its pictures and sounds, so their content joins its digest."""
    if split.intake.media is None:
        return split
    digest = hashlib.sha256(split.dataset.digest.encode())
    for column in split.intake.media.columns:
        for frame in (split.train_frame, split.test_frame):
            for path in frame[column.name].dropna():
                digest.update(file_digest(path, Cache()))
    table = replace(split.dataset.table, digest=digest.hexdigest())
    return replace(split, dataset=replace(split.dataset, table=table))


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]
