"""The local, durable copy of a stream: numbered Parquet files of messages as they arrived."""

import os
import uuid
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.streams.broker import Message

_SCHEMA = pa.schema([("id", pa.string()), ("parts", pa.list_(pa.large_binary()))])
_MOST_SMALL_FILES = 64
_SMALL_BYTES = 2**16


class Spool:
    """Use it under a lock. A message that is stored twice, or delivered twice, counts once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = sorted(folder.glob("*.parquet"))

    def messages(self) -> Iterator[Message]:
        """In order of arrival, read one file at a time."""
        repeated, seen = self._repeated_ids(), set()
        for message in chain.from_iterable(map(_messages, self._files)):
            if message.id in repeated:
                if message in seen:
                    continue
                seen.add(message)
            yield message

    def _repeated_ids(self) -> set[str]:
        """Left by a kill during `compact`, or by a stream that was made again."""
        ids = pa.chunked_array([_ids(file).combine_chunks() for file in self._files], pa.string())
        counts = ids.value_counts()
        return set(counts.field("values").filter(pc.greater(counts.field("counts"), 1)).to_pylist())

    @property
    def name(self) -> str:
        """Unique to this spool, so that two spools of one stream never share its messages out."""
        file = self._folder / "name"
        if not file.exists():
            self._write(file, f"foldwise-{uuid.uuid4().hex[:12]}".encode())
            for parent in self._folder.absolute().parents[:3]:  # the folders may be new too
                _sync(parent)
        return file.read_text()

    def append(self, batch: list[Message]) -> int:
        """Store what is new, and return how much that was only once it is on disk."""
        homes = self._homes
        files = {homes[message.id] for message in batch if message.id in homes}
        stored = set(batch).intersection(chain.from_iterable(map(_messages, files)))
        # A stored message comes again without parts if the server has deleted it since.
        new = [m for m in batch if m not in stored and (m.parts or m.id not in homes)]
        if new:
            self._add_file(new)
        return len(new)

    @cached_property
    def _homes(self) -> dict[str, Path]:
        """The last file that holds each id stored by earlier runs: only those can come again."""
        return {id_: file for file in self._files for id_ in _ids(file).to_pylist()}

    def compact(self) -> None:
        """Merge the small files that frequent runs leave at the end."""
        small: list[Path] = []
        for file in reversed(self._files):
            if file.stat().st_size > _SMALL_BYTES:
                break
            small.insert(0, file)
        if len(small) > _MOST_SMALL_FILES:
            self._add_file([message for file in small for message in _messages(file)])
            for file in reversed(small):  # newest first: a kill in between keeps the order
                file.unlink()
                self._files.remove(file)

    def _add_file(self, messages: list[Message]) -> None:
        number = int(self._files[-1].stem) + 1 if self._files else 0
        file, buffer = self._folder / f"{number:09}.parquet", pa.BufferOutputStream()
        columns = [list(column) for column in zip(*messages, strict=True)]
        pq.write_table(pa.table(columns, schema=_SCHEMA), buffer, write_page_checksum=True)
        self._write(file, buffer.getvalue().to_pybytes())
        self._files.append(file)

    def _write(self, file: Path, content: bytes) -> None:
        """All or nothing, and on disk before returning."""
        unfinished = self._folder / "unfinished"
        with unfinished.open("wb") as output:
            output.write(content)
            output.flush()
            os.fsync(output.fileno())
        unfinished.replace(file)
        _sync(self._folder)


def _sync(folder: Path) -> None:
    if os.name == "posix":  # elsewhere a folder cannot be opened
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _ids(file: Path) -> pa.ChunkedArray:
    return _read(file, ["id"])["id"]


def _messages(file: Path) -> Iterator[Message]:
    table = _read(file, _SCHEMA.names)
    return map(Message, table["id"].to_pylist(), map(tuple, table["parts"].to_pylist()))


def _read(file: Path, columns: list[str]) -> pa.Table:
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as parquet:
            return parquet.read(columns)
    except (OSError, pa.ArrowInvalid) as error:
        raise FoldwiseError(
            f"The spool file {file} is damaged. Restore it, or remove it to go on without its "
            "messages."
        ) from error
