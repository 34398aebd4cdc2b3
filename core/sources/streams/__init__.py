"""Redis and Kafka streams as tables."""

from foldwise.sources.streams.drain import read_stream

__all__ = ["read_stream"]
