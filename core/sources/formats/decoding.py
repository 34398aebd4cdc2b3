"""Bytes to text."""

import codecs
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import charset_normalizer

from foldwise.schemas.errors import FoldwiseError

_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be"]
_BLOCK = 1 << 18
_ADVICE = "Set encoding, or set format if this is not a text file."


def encoding_of(path: Path, declared: str | None) -> str:
    if declared is None:
        sample = _sample(path)
        candidates = _WIDE if b"\0" in sample else _NARROW
        matches = charset_normalizer.from_bytes(sample, cp_isolation=candidates, threshold=math.inf)
        # The library ranks by how natural the text looks, but valid UTF-8 is never an accident.
        match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
        if match is None:
            raise FoldwiseError(f"it is not UTF-8, UTF-16 or Windows-1252 text. {_ADVICE}")
        declared = match.encoding
    try:
        "".encode(declared)  # unlike a look-up, this refuses codecs that are not for text
        return codecs.lookup(declared).name.removesuffix("-sig")
    except LookupError:
        raise FoldwiseError(f"encoding '{declared}' is not known.") from None


def _sample(path: Path) -> bytes:
    """The first block that is not plain ASCII, ending with a whole line; else the last block."""
    sample = b""
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            if b"\0" in block:
                return block
            sample = block + file.readline(_BLOCK)
            if not sample.isascii():
                break
    return sample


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
