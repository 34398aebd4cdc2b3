"""Reads a table's files before the split, and finds them again when scoring."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from foldwise.features.cache import Cache
from foldwise.features.embedding import find_model
from foldwise.features.encoders import SentenceEncoder
from foldwise.features.files import Decoder, FileReader, Unreadable
from foldwise.features.variants import DECODERS, variants
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.sources import Dataset

logger = logging.getLogger("foldwise")

FOLDER_VARIABLE = "FOLDWISE_MEDIA_FOLDER"
_NAMES_SHOWN = 10
_OUTSIDE = "is not in the model's media folder (see media_folder), so it was not opened"


@dataclass(frozen=True)
class MediaColumn:
    name: str
    decoder: Decoder
    folder: Path | None  # the only place where a served model opens files
    table_folder: Path  # where the training table's relative paths started

    def locate(self, cell: str, confined: bool) -> str | None:
        """The file that a cell names; None if it is out of bounds. Nothing is opened."""
        folder = os.environ.get(FOLDER_VARIABLE) or self.folder
        if "\0" in cell or (confined and folder is None):
            return None
        starts = (
            [folder, self.table_folder] if confined else [Path.cwd(), self.table_folder, folder]
        )
        paths = list(dict.fromkeys(Path(start, cell) for start in starts if start))
        if confined and folder:
            # Links and ".." are followed first, so that neither leads outside.
            real = (Path(os.path.realpath(path)) for path in paths)
            paths = [path for path in real if path.is_relative_to(os.path.realpath(folder))]
        names = list(map(str, paths))
        return next(filter(os.path.exists, names), names[0] if names else None)


@dataclass(frozen=True)
class Media:
    """The part of a model that turns paths in new rows into files that can be used."""

    columns: list[MediaColumn]

    def open(self, frame: pd.DataFrame, *, confined: bool) -> tuple[pd.DataFrame, pd.Series]:
        """`frame` with unusable paths blanked, and for each row the reason, or NA."""
        problem, cache = pd.Series(pd.NA, frame.index, dtype="str"), Cache(durable=not confined)
        for column in (each for each in self.columns if each.name in frame):
            cells = frame[column.name]
            paths = {cell: column.locate(cell, confined) for cell in cells.dropna().unique()}
            failures = FileReader(column.decoder, cache).read(filter(None, paths.values())).failures
            reasons = {
                cell: f"{column.name}: {cell} {failures[path] if path else _OUTSIDE}"
                for cell, path in paths.items()
                if path is None or path in failures
            }
            usable = {cell: path for cell, path in paths.items() if cell not in reasons}
            problem = problem.fillna(cells.map(reasons).astype("str"))
            frame = frame.assign(**{column.name: cells.map(usable).astype("str")})
        cache.trim()
        return frame, problem


def read_media(dataset: Dataset, recipe: Recipe) -> tuple[Dataset, Media | None]:
    """Decode every file and embed every sentence, once. Neither learns from other rows."""
    lagged = [name for name, spec in recipe.columns.items() if spec.lags and name in dataset.frame]
    columns = []
    for name in dict.fromkeys([*dataset.features, *lagged]):
        if dataset.types[name] == "text":
            _embed(dataset.frame[name], recipe)
        elif dataset.types[name] in DECODERS:
            dataset, column = _decode(dataset, name, recipe)
            columns.append(column)
    Cache(durable=True).trim()
    return dataset, Media(columns) if columns else None


def _embed(cells: pd.Series, recipe: Recipe) -> None:
    for _, encoder in variants(str(cells.name), "text", recipe):
        if isinstance(encoder, SentenceEncoder):
            model = find_model(encoder.model, durable=True)
            model.embed(filter(None, cells.dropna()), Cache(durable=True), recipe.compute.workers)


def _decode(dataset: Dataset, name: str, recipe: Recipe) -> tuple[Dataset, MediaColumn]:
    cells = dataset.frame[name]
    encoders = variants(name, dataset.types[name], recipe)
    decoders = list(dict.fromkeys(encoder.decoder for _, encoder in encoders))
    failures: dict[str, Unreadable] = {}
    for decoder in decoders:
        reader = FileReader(decoder, Cache(durable=True), recipe.compute.workers, refuse_large=True)
        decoded = reader.read(cells.dropna())
        logger.info("%s: %d files, %d newly decoded", name, len(decoded.vectors), decoded.fresh)
        failures |= decoded.failures
    usable = cells.mask(cells.isin(failures))
    notices = _count_failures(cells, failures)
    folder = _media_folder(usable, recipe)
    dataset = replace(
        dataset,
        frame=dataset.frame.assign(**{name: usable}),
        notices=[*dataset.notices, *notices, _folder_notice(name, folder)],
    )
    return dataset, MediaColumn(name, decoders[0], folder, _table_folder(recipe))


def _count_failures(cells: pd.Series, failures: dict[str, Unreadable]) -> list[Notice]:
    if not failures:
        return []
    bad, listed = int(cells.isin(failures).sum()), int(cells.count())
    if 2 * bad > listed:
        path, reason = next(iter(failures.items()))
        raise FoldwiseError(
            f"{bad:,} of the {listed:,} files in '{cells.name}' cannot be used: {path} {reason}. "
            "Paths are relative to the table that lists them."
        )
    for path, reason in failures.items():
        logger.info("%s: %s %s", cells.name, path, reason)
    names = ", ".join(list(failures)[:_NAMES_SHOWN]) + (", …" * (len(failures) > _NAMES_SHOWN))
    return [
        Notice(
            f"{bad:,} of {listed:,} files in '{cells.name}' are missing or corrupt, and count as "
            f"missing values: {names}.",
            f"{bad} de {listed} archivos de '{cells.name}' faltan o están dañados, y cuentan "
            f"como valores ausentes: {names}.",
            serious=True,
        )
    ]


def _media_folder(paths: pd.Series, recipe: Recipe) -> Path | None:
    """The declared folder, or else that of the training files if it is a narrow one."""
    spec = recipe.columns.get(str(paths.name))
    if spec and spec.media_folder:
        if not (folder := recipe.folder / spec.media_folder).is_dir():
            raise FoldwiseError(f"columns.{paths.name}.media_folder: {folder} is not a folder.")
        return folder.resolve()
    if not (parents := {Path(path).parent for path in paths.dropna()}):
        return None
    common = Path(os.path.commonpath([parent.resolve() for parent in parents]))
    return None if len(common.parts) <= 2 or Path.home().is_relative_to(common) else common


def _folder_notice(name: str, folder: Path | None) -> Notice:
    if folder is None:
        return Notice(
            f"When served, this model opens no file of '{name}': declare its media_folder.",
            f"Al servirse, el modelo no abre ningún archivo de '{name}': declare su media_folder.",
        )
    return Notice(
        f"When served, this model opens files of '{name}' only inside {folder}.",
        f"Al servirse, el modelo solo abre archivos de '{name}' dentro de {folder}.",
    )


def _table_folder(recipe: Recipe) -> Path:
    path = next(iter(recipe.sources.values())).path
    place = recipe.folder / path if isinstance(path, str) else recipe.folder
    return next((each for each in (place, *place.parents) if each.is_dir()), recipe.folder)
