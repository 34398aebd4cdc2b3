"""Tables that list pictures, sounds or clips, and folders that stand for such a table."""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from foldwise.schemas.features import MEDIA_SUFFIXES
from foldwise.schemas.recipe import Recipe
from foldwise.sources.cells.text import MARKERS, VALUE_MARKERS, fold, holds_text
from foldwise.sources.inference.column import declared_type
from foldwise.sources.inference.words import media_type
from foldwise.sources.reading.files import is_hidden, is_table

_SUFFIXES = tuple(suffix for suffixes in MEDIA_SUFFIXES.values() for suffix in suffixes)


def folder_table(folder: Path) -> pd.DataFrame | None:
    """For a folder of media rather than tables: each `file`, and its subfolder as `label`."""
    names = sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )
    media = [x for x in names if Path(x).suffix.lower() in _SUFFIXES and not is_hidden(x)]
    if len(media) <= sum(map(is_table, names)):
        return None
    columns: dict[str, list[str | None]] = {"file": [str(folder / name) for name in media]}
    if any("/" in name for name in media):
        columns["label"] = [name.partition("/")[0] if "/" in name else None for name in media]
    return pd.DataFrame(columns, index=range(1, len(media) + 1), dtype="str")


def with_absolute_paths(frame: pd.DataFrame, folder: Path, recipe: Recipe | None) -> pd.DataFrame:
    """Media paths start from the folder of the table that lists them. Nothing is opened."""
    declared = {
        name: declared_type(spec) for name, spec in (recipe.columns if recipe else {}).items()
    }
    for name, first in frame.iloc[0].items() if len(frame) else ():
        kind = declared.get(name) or (_may_be_media(first) and _listed_type(frame[name]))
        if kind in MEDIA_SUFFIXES:
            paths = frame[name].astype("str").map(partial(_absolute, folder), na_action="ignore")
            frame = frame.assign(**{name: paths.astype("str")})
    return frame


def _may_be_media(cell: object) -> bool:
    if isinstance(cell, str):
        return fold(cell) in VALUE_MARKERS or fold(cell).endswith(_SUFFIXES)
    return pd.isna(cell) is True


def _listed_type(cells: pd.Series) -> str | None:
    return media_type(cells.dropna().iloc[:200].tolist()) if holds_text(cells) else None


def _absolute(folder: Path, cell: str) -> str:
    if fold(cell) in MARKERS or "://" in cell:
        return cell
    # A table written on Windows lists its files with backslashes.
    return str(folder / cell.strip().replace("\\", os.sep))
