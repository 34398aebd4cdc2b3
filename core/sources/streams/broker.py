"""What a stream's server has to offer."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

BATCH = 10_000
TIMEOUT_SECONDS = 10


class Message(NamedTuple):
    id: str
    # One JSON document, or names and values in turn. Empty where the content was deleted.
    parts: tuple[bytes, ...]


class Broker(Protocol):
    def batches(self) -> Iterator[list[Message]]:
        """Every message not yet acknowledged, up to those that arrived before this call."""

    def acknowledge(self, batch: list[Message]) -> None: ...
