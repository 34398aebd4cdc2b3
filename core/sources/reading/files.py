"""From a path, glob, folder or URL to plain local files. The originals are only ever read."""

import bz2
import glob
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from foldwise.schemas.errors import FoldwiseError, suggest
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.formats import known_suffixes
from foldwise.sources.limits import check_expansion

_BLOCK = 4 << 20


def _open_zstd(packed: IO[bytes]) -> Any:
    return pa.input_stream(packed, compression="zstd")


_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as the user knows it
    folder: Path | None = None  # where the paths that it lists start from

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def local_files(location: str) -> list[File]:
    path = Path(location.removeprefix("file://")).expanduser().absolute()
    if path.is_file():
        return [File(path, path.name, path.parent)]
    if path.is_dir():
        root, found = path, [x for x in path.rglob("*") if is_table(x.relative_to(path).as_posix())]
    else:
        # The folder that a recipe is in may itself have brackets in its name.
        root = next(parent for parent in path.parents if parent.is_dir())
        pattern = path.relative_to(root).as_posix()
        if not glob.has_magic(pattern):
            near = suggest(pattern, sorted(x.name for x in root.iterdir()))
            raise FoldwiseError(
                f"the file does not exist. {near if 'mean' in near else ''}".strip()
            )
        found = [x for x in root.glob(pattern) if not is_hidden(x.relative_to(root).as_posix())]
    files = [
        File(x, x.relative_to(root).as_posix(), x.parent) for x in sorted(found) if x.is_file()
    ]
    if not files:
        raise FoldwiseError("no data file was found there.")
    return files


def is_hidden(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in name.split("/"))


def is_table(name: str) -> bool:
    path = PurePosixPath(name.lower())
    known = path.suffix in {*known_suffixes(), *_DECOMPRESSORS, ".zip"}
    return known and not is_hidden(name) and path.stem not in ("readme", "leeme", "license")


def unpacked(file: File, spec: SourceSpec, scratch: Path) -> Iterator[File]:
    """The file itself, or what it holds if it is compressed."""
    try:
        if file.suffix in _DECOMPRESSORS:
            with file.path.open("rb") as packed, _DECOMPRESSORS[file.suffix](packed) as stream:
                path = _copy(stream, packed.tell, spec, scratch)
            yield replace(file, path=path, name=file.name[: -len(file.suffix)])
        elif file.suffix == ".zip":
            yield from _members(file, spec, scratch)
        else:
            yield file
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        RuntimeError,
    ) as error:
        raise FoldwiseError(f"{file.name} cannot be decompressed: {error}") from None


def _members(file: File, spec: SourceSpec, scratch: Path) -> Iterator[File]:
    with zipfile.ZipFile(file.path) as archive:
        tables = sorted(name for name in archive.namelist() if is_table(name))
        names = tables
        if spec.member is not None:
            names = sorted(
                x for x in archive.namelist() if x == spec.member or fnmatch(x, spec.member)
            )
        if not names or (spec.member is None and len(names) > 1):
            raise FoldwiseError(
                f"set member to the file, or glob, to read from the archive. "
                f"{suggest(spec.member or '', tables or archive.namelist())}"
            )
        size = sum(archive.getinfo(name).file_size for name in names)
        packed_size = file.path.stat().st_size
        check_expansion(size, packed_size, spec.max_expanded_mb)
        for name in names:
            with archive.open(name) as stream:
                path = _copy(stream, lambda: packed_size, spec, scratch)
            yield replace(file, path=path, name=f"{file.name}/{name}")


def _copy(stream: IO[bytes], consumed: Callable[[], int], spec: SourceSpec, scratch: Path) -> Path:
    """The limit follows the packed bytes consumed so far, so that a bomb is refused early."""
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        while block := stream.read(_BLOCK):
            copy.write(block)
            check_expansion(copy.tell(), consumed(), spec.max_expanded_mb)
    return Path(copy.name)
