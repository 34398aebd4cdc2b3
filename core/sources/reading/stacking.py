"""Stacking a source's pieces by column name, even where its files were saved differently."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.cells.numbers import read_number
from foldwise.sources.cells.text import as_text, fold, holds_text
from foldwise.sources.habits import Habit, Survey, agreed
from foldwise.sources.limits import check_columns
from foldwise.sources.reading.pieces import Piece
from foldwise.sources.remarks import some

_SWAP_MARKS = str.maketrans(".,", ",.")


class Stack:
    """Sees every piece first, and then makes any run of them into one frame of the same shape."""

    def __init__(self, spec: SourceSpec) -> None:
        self.spec = spec
        self.rows = 0
        self.habits: dict[str, Habit] = {}
        self._dtypes: dict[str, Any] = {}
        self._blank: set[str] = set()  # columns whose dtype so far comes from no value
        self._names: dict[str, dict[str, str]] = {}  # by file, the stacked name of each column
        self._surveys: dict[str, Survey] = {}
        self._usual: dict[str, str | None] = {}
        self._swapped: dict[str, list[str]] = {}

    def see(self, piece: Piece) -> None:
        frame = self._renamed(piece)
        self.rows += len(frame)
        self._usual[piece.file] = piece.usual_decimal
        self._surveys.setdefault(piece.file, Survey()).add(frame)
        starts_blank = frame.iloc[0].isna() if len(frame) else [True] * frame.shape[1]
        for (name, dtype), blank in zip(frame.dtypes.items(), starts_blank, strict=True):
            known = self._dtypes.get(name)
            if known is not None and known == dtype and name not in self._blank:
                continue
            blank = blank and frame[name].isna().all()
            if known is None or name in self._blank:
                self._dtypes[name] = dtype
                (self._blank.add if blank else self._blank.discard)(name)
            elif not blank:
                self._dtypes[name] = _common(known, dtype)
        check_columns(len(self._dtypes))

    def settle(self) -> list[Notice]:
        """Call once every piece has been seen."""
        spec = self.spec
        by_file = {
            file: survey.habits(spec.decimal, spec.day_first, self._usual[file])
            for file, survey in self._surveys.items()
        }
        for name in self._dtypes:
            self.habits[name] = self._shared_habit(
                name, {f: x[name] for f, x in by_file.items() if name in x}
            )
        if (count := len(by_file)) < 2:
            return []
        notes = [Notice(f"{count} files were stacked.", f"Se apilaron {count} archivos.")]
        partial = [x for x in self._dtypes if any(x not in own for own in by_file.values())]
        if names := some(partial):
            notes.append(
                Notice(
                    f"Not in every file, and blank there: {names}.",
                    f"Faltan en algún archivo, y quedan en blanco: {names}.",
                )
            )
        return notes

    def stacked(self, pieces: Iterable[Piece]) -> pd.DataFrame:
        frames = [self._conformed(piece) for piece in pieces]
        return frames[0] if len(frames) == 1 else pd.concat(frames)

    def _renamed(self, piece: Piece) -> pd.DataFrame:
        """A later file's names follow an earlier one's where they differ only in case."""
        columns = piece.frame.columns.tolist()
        names = self._names.setdefault(piece.file, {})
        if new := [name for name in columns if name not in names]:
            earlier = {
                fold(name): name for name in self._dtypes.keys() - {*columns, *names.values()}
            }
            names |= {
                name: name if name in self._dtypes else earlier.pop(fold(name), name)
                for name in new
            }
            if (
                len(self._names) > 1
                and len(new) == len(columns)
                and self._dtypes.keys().isdisjoint(names.values())
            ):
                raise FoldwiseError(
                    f"{piece.file} shares no column with {next(iter(self._names))}. Narrow the "
                    "path, or give each table a source of its own."
                )
        renamed = [names[name] for name in columns]
        return piece.frame if renamed == columns else piece.frame.set_axis(renamed, axis="columns")

    def _shared_habit(self, name: str, habits: Mapping[str, Habit]) -> Habit:
        if len(habits) == 1:
            return next(iter(habits.values()))
        marks = {file: habit.decimal or habit.file_decimal for file, habit in habits.items()}
        mark = next(filter(None, marks.values()), None)
        for file in (file for file, own in marks.items() if own not in (None, mark)):
            self._swapped.setdefault(file, []).append(name)
        orders = {habit.day_first for habit in habits.values()} - {None}
        if len(orders) > 1:
            raise FoldwiseError(
                f"column '{name}' has the day first in some files and the month first in others. "
                "Save them alike; day_first cannot suit both."
            )
        shared = Habit(*map(agreed, zip(*habits.values(), strict=True)))
        return shared._replace(
            decimal=mark if any(h.decimal for h in habits.values()) else None, file_decimal=mark
        )

    def _conformed(self, piece: Piece) -> pd.DataFrame:
        frame = self._renamed(piece)
        dtypes = frame.dtypes.to_dict()
        swapped = [
            x for x in self._swapped.get(piece.file, ()) if x in frame and holds_text(frame[x])
        ]
        if not swapped and list(dtypes.items()) == list(self._dtypes.items()):
            return frame
        columns = {}
        for name, dtype in self._dtypes.items():
            cells = frame[name] if name in dtypes else pd.Series(None, frame.index, dtype=object)
            if name in swapped:
                cells = cells.map(_swap_marks, na_action="ignore").astype("str")
            columns[name] = _cast(cells, dtype)
        return pd.DataFrame(columns, index=frame.index)


def _swap_marks(cell: str) -> str:
    return cell.translate(_SWAP_MARKS) if read_number(cell) else cell


def _common(first: Any, second: Any) -> Any:
    kinds = {first.kind, second.kind}
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in (first, second)):
        levels = first.categories.append(second.categories).unique()
        return pd.CategoricalDtype(levels, first.ordered and second.ordered)
    if kinds <= set("iuf"):
        return np.dtype("float64") if "f" in kinds else pd.Int64Dtype()
    # Fractions must not pass through text, where the other file's decimal mark would misread them.
    return (
        np.dtype(object)
        if "f" in kinds or object in (first, second)
        else pd.StringDtype(na_value=np.nan)
    )


def _cast(cells: pd.Series, dtype: Any) -> Any:
    if cells.dtype == dtype:
        return cells.array
    if isinstance(dtype, pd.StringDtype):
        return pd.array(as_text(cells), dtype=dtype)
    if cells.isna().all():
        return pd.Series([], dtype=dtype).array.take(np.full(len(cells), -1), allow_fill=True)
    return cells.astype(dtype).array
