"""From files, databases and streams to typed rows under a contract: ingest, combine, validate."""

from foldwise.sources.contract import Contract
from foldwise.sources.dataset import Dataset
from foldwise.sources.export import storable, write_csv
from foldwise.sources.joins.combine import combine
from foldwise.sources.leaks import likely_leaks
from foldwise.sources.reading.ingest import concurrently, ingest, ingest_all, iter_chunks
from foldwise.sources.secrets import redact, redacted_recipe
from foldwise.sources.source import JoinReport, Source, Table
from foldwise.sources.validation import validate

__all__ = [
    "Contract",
    "Dataset",
    "JoinReport",
    "Source",
    "Table",
    "combine",
    "concurrently",
    "ingest",
    "ingest_all",
    "iter_chunks",
    "likely_leaks",
    "redact",
    "redacted_recipe",
    "storable",
    "validate",
    "write_csv",
]
