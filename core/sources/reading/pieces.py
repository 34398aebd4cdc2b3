"""One pass over a source of any kind, as a sequence of frames."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.notice import Notice
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.cells.text import as_text
from foldwise.sources.formats import Reading, format_of
from foldwise.sources.reading.files import File, local_files, unpacked
from foldwise.sources.reading.media import folder_table, with_absolute_paths
from foldwise.sources.secrets import SecretReader, expand

_DATABASES = ("sqlite", "postgres", "mysql", "mariadb", "mssql", "oracle", "duckdb")
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


@dataclass
class Piece:
    frame: pd.DataFrame  # indexed by row number
    file: str = ""
    usual_decimal: str | None = "."


@dataclass
class Findings:
    """What one pass learned besides the cells."""

    notes: list[Notice] = field(default_factory=list)
    # Each is a file, a row, its text and the rule that it breaks.
    malformed: list[tuple[str, object, str, str]] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)


class Opened:
    """A source that is ready to be read, any number of times; remote files are fetched once."""

    def __init__(
        self, spec: SourceSpec, recipe: Recipe | None, secret: SecretReader | None, scratch: Path
    ) -> None:
        self.spec, self.recipe, self.secret, self.scratch = spec, recipe, secret, scratch
        self.folder = recipe.folder if recipe else Path.cwd()
        self.location: str = expand(spec.location, secret)
        if not self.location:
            raise FoldwiseError("give it a path or a url.")
        if "://" not in self.location:
            self.location = str(self.folder / Path(self.location).expanduser())
            if self.location.lower().endswith(_SQLITE_SUFFIXES):
                self.location = f"sqlite:///{self.location}"
        self._files: list[File] | None = None

    def pieces(self, findings: Findings) -> Iterator[Piece]:
        spec = self.spec
        if spec.stream is not None:
            frames = self._stream(spec.stream, findings)
        elif spec.query or spec.table or self.location.startswith(_DATABASES):
            from foldwise.sources.sql import read_sql

            frames = read_sql(self.location, spec)
        elif (
            "://" not in self.location
            and Path(self.location).is_dir()
            and (table := folder_table(Path(self.location))) is not None
        ):
            frames = iter([table])
        else:
            with ThreadPoolExecutor(1) as pool:
                for file in self._local_files():
                    yield from self._file(file, findings, pool)
            return
        for frame in frames:
            findings.digests.append(frame_digest(frame))
            yield Piece(with_absolute_paths(frame, self.folder, self.recipe))

    def _stream(self, stream: str, findings: Findings) -> Iterator[pd.DataFrame]:
        from foldwise.sources.streams import read_stream

        spec = self.spec
        frame, malformed = read_stream(
            self.location, stream, spec.group, expand(spec.client, self.secret)
        )
        findings.malformed += [("", x.message, x.value, x.reason) for x in malformed.itertuples()]
        yield frame.set_axis(range(1, len(frame) + 1))

    def _local_files(self) -> list[File]:
        if self._files is None:
            if "://" in self.location.removeprefix("file://"):
                from foldwise.sources.reading.remote import downloaded

                packed = downloaded(
                    self.location, expand(self.spec.storage, self.secret), self.scratch
                )
            else:
                packed = local_files(self.location)
            self._files = [file for x in packed for file in unpacked(x, self.spec, self.scratch)]
        return self._files

    def _file(self, file: File, findings: Findings, pool: Executor) -> Iterator[Piece]:
        several = len(self._local_files()) > 1
        kind = format_of(file.suffix, self.spec.format)
        reading = Reading(file.path, kind, self.spec, self.scratch, self._expected())
        # Folders named key=value hold a column that the files themselves leave out.
        parts = dict(part.split("=", 1) for part in file.name.split("/")[:-1] if "=" in part)
        try:
            digest = pool.submit(_file_digest, file.path)
            for frame in reading.pieces():
                frame = (
                    frame.assign(**{k: v for k, v in parts.items() if k not in frame})
                    if parts
                    else frame
                )
                frame = with_absolute_paths(frame, file.folder or self.folder, self.recipe)
                yield Piece(frame, file.name, reading.usual_decimal)
            findings.digests.append(digest.result())
        except (FoldwiseError, OSError) as error:
            cause = f"it cannot be read: {error.strerror}." if isinstance(error, OSError) else error
            raise FoldwiseError(f"{file.name}: {cause}" if several else str(cause)) from None
        findings.notes += [note for note in reading.notes if note not in findings.notes]
        findings.malformed += [(file.name if several else "", *line) for line in reading.malformed]

    def _expected(self) -> frozenset[str]:
        if (recipe := self.recipe) is None:
            return frozenset()
        return frozenset(
            {*recipe.role_columns().values(), *recipe.columns, *(recipe.features or ())} - {""}
        )


def _file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def frame_digest(frame: pd.DataFrame) -> str:
    digest = hashlib.sha256("\0".join(frame.columns).encode())
    for _, cells in frame.items():
        hashable = as_text(cells).to_pandas() if cells.dtype == object else cells
        digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy().tobytes())
    return digest.hexdigest()
