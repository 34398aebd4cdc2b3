"""Bytes to text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from foldwise.schemas.errors import FoldwiseError

_USUAL = ("ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be")
_BLOCK = 1 << 16
_ADVICE = "Set encoding, or set format if this is not a text file."


def encoding_of(path: Path, declared: str | None) -> str:
    name = declared or chardet.detect(_sample(path), include_encodings=_USUAL)["encoding"]
    if name is None:
        raise not_text("UTF-8, UTF-16 or Windows-1252")
    try:
        "".encode(name)  # unlike a look-up, this refuses codecs that are not for text
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise FoldwiseError(f"encoding '{name}' is not known.") from None


def _sample(path: Path) -> bytes:
    """A file may be larger than memory, so it is judged from where it stops being plain ASCII."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK), b"")
        start = next((file.tell() - len(block) for block in blocks if not block.isascii()), 0)
        file.seek(start)
        return file.read(4 * _BLOCK)


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file as text, without its byte-order mark and with its line ends as they are."""
    try:
        with path.open(
            encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline=""
        ) as file:
            yield file
    except UnicodeError:
        raise not_text(encoding) from None


def not_text(encoding: str) -> FoldwiseError:
    return FoldwiseError(f"it is not {encoding} text throughout. {_ADVICE}")
