"""Tables that list pictures, sounds or clips, and folders that stand for such a table."""

import os
from pathlib import Path

import pandas as pd

from foldwise.schemas.features import MEDIA_SUFFIXES
from foldwise.schemas.recipe import Recipe
from foldwise.sources.cells.text import MARKERS, fold, holds_text
from foldwise.sources.inference.column import declared_type
from foldwise.sources.inference.words import media_type
from foldwise.sources.reading.files import is_hidden, is_table

_SUFFIXES = {suffix for suffixes in MEDIA_SUFFIXES.values() for suffix in suffixes}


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
    for name in [name for name, cells in frame.items() if _lists_media(cells, declared.get(name))]:
        paths = (
            frame[name].astype("str").map(lambda cell: _absolute(cell, folder), na_action="ignore")
        )
        frame = frame.assign(**{name: paths.astype("str")})
    return frame


def _lists_media(cells: pd.Series, declared: str | None) -> bool:
    if declared is not None or not holds_text(cells):
        return declared in MEDIA_SUFFIXES
    text = cells.array.__arrow_array__()
    head = (text.drop_null() if text[:1].null_count else text)[:1].to_pylist()
    likely = any(fold(cell) in MARKERS or media_type([cell]) for cell in head)
    return likely and media_type(text.drop_null()[:200].to_pylist()) is not None


def _absolute(cell: str, folder: Path) -> str:
    if fold(cell) in MARKERS or "://" in cell:
        return cell
    # A table written on Windows lists its files with backslashes.
    return str(folder / cell.strip().replace("\\", os.sep))
