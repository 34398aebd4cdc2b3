"""The local, durable copy of a stream: numbered Parquet files of messages as they arrived."""

import os
import uuid
from pathlib import Path

import pyarrow as pa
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
        self._messages = dict.fromkeys(message for file in self._files for message in _read(file))

    @property
    def messages(self) -> list[Message]:
        return list(self._messages)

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
        new = [message for message in dict.fromkeys(batch) if message not in self._messages]
        if not all(message.parts for message in new):
            # Content deleted on the server since it was stored here.
            stored = {message.id for message in self._messages}
            new = [message for message in new if message.parts or message.id not in stored]
        if new:
            self._add_file(new)
            self._messages.update(dict.fromkeys(new))
        return len(new)

    def compact(self) -> None:
        """Merge the small files that frequent runs leave at the end."""
        small: list[Path] = []
        for file in reversed(self._files):
            if file.stat().st_size > _SMALL_BYTES:
                break
            small.insert(0, file)
        if len(small) > _MOST_SMALL_FILES:
            self._add_file([message for file in small for message in _read(file)])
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


def _read(file: Path) -> list[Message]:
    try:
        table = pq.ParquetFile(file, page_checksum_verification=True).read()
    except (OSError, pa.ArrowInvalid) as error:
        raise FoldwiseError(
            f"The spool file {file} is damaged. Restore it, or remove it to go on without its "
            "messages."
        ) from error
    return list(map(Message, table["id"].to_pylist(), map(tuple, table["parts"].to_pylist())))
