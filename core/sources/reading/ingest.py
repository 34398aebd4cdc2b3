"""Reading one source, whole or in chunks. Both give the same cells."""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import SourceSpec
from foldwise.sources.formats.frames import numbered
from foldwise.sources.habits import attach
from foldwise.sources.reading.media import with_absolute_paths
from foldwise.sources.reading.pieces import Findings, Opened, Piece, frame_digest
from foldwise.sources.reading.retry import PassingFault, with_retries
from foldwise.sources.reading.stacking import Stack
from foldwise.sources.secrets import SecretReader, redact
from foldwise.sources.source import REJECTED_COLUMNS, Source


def ingest(
    name: str,
    spec: SourceSpec,
    recipe: Recipe | None,
    *,
    frame: pd.DataFrame | None = None,
    secret: SecretReader | None = None,
) -> Source:
    """The source's cells as read. A `frame` stands for whatever the spec points at."""
    with _named_errors(name, spec), tempfile.TemporaryDirectory(prefix="foldwise-") as scratch:
        if frame is None:
            opened = Opened(spec, recipe, secret, Path(scratch))
            stack, findings, pieces = with_retries(lambda: _first_pass(opened, keep=float("inf")))
        else:
            stack, findings, pieces = _from_frame(frame, spec, recipe)
        return _source(name, stack, findings, pieces)


def ingest_all(recipe: Recipe, secret: SecretReader | None = None) -> dict[str, Source]:
    """Every source of the recipe, read concurrently."""
    return concurrently(
        lambda name: ingest(name, recipe.sources[name], recipe, secret=secret), list(recipe.sources)
    )


def concurrently(read: Callable[[str], Source], names: list[str]) -> dict[str, Source]:
    """The first is read on this thread, and the others beside it in the caller's context."""
    first, *others = names
    with ThreadPoolExecutor() as pool:
        pending = {name: pool.submit(copy_context().run, read, name) for name in others}
        return {first: read(first)} | {name: each.result() for name, each in pending.items()}


def iter_chunks(
    name: str,
    spec: SourceSpec,
    recipe: Recipe | None,
    rows: int,
    *,
    secret: SecretReader | None = None,
) -> Iterator[Source]:
    """The source in chunks of at most `rows`, all with the same columns and dtypes.

    A source that takes several chunks is read twice: the first pass finds any fault, and the
    formats that a later cell may be the only one to show.
    """
    with _named_errors(name, spec), tempfile.TemporaryDirectory(prefix="foldwise-") as scratch:
        opened = Opened(spec, recipe, secret, Path(scratch))
        stack, findings, pieces = with_retries(lambda: _first_pass(opened, keep=rows))
        for group in _grouped(pieces or opened.pieces(Findings()), rows):
            yield _source(name, stack, findings, group)
            findings = replace(findings, malformed=[])


@contextmanager
def _named_errors(name: str, spec: SourceSpec) -> Iterator[None]:
    try:
        yield
    except (FoldwiseError, PassingFault) as error:
        cause = (
            f"it could not be reached, after retries: {error}"
            if isinstance(error, PassingFault)
            else error
        )
        place = f" ({redact(spec.location)})" if spec.location else ""
        message = f"Source '{name}'{place}: {redact(str(cause))}"
        if re.search(rf"\b[Ss]et ({'|'.join(SourceSpec.model_fields)})\b", message):
            message += (
                f"\nSettings go with the source in a recipe, or: --set sources.{name}.KEY=VALUE"
            )
        raise FoldwiseError(message) from None


def _first_pass(opened: Opened, keep: float) -> tuple[Stack, Findings, list[Piece]]:
    """The pieces are returned only if they have at most `keep` rows in all."""
    stack, findings, pieces = Stack(opened.spec), Findings(), []
    for piece in opened.pieces(findings):
        stack.see(piece)
        pieces.append(piece)
        if stack.rows > keep:
            pieces.clear()
    _settle(stack, findings)
    return stack, findings, pieces


def _from_frame(
    frame: pd.DataFrame, spec: SourceSpec, recipe: Recipe | None
) -> tuple[Stack, Findings, list[Piece]]:
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis([" ".join(map(str, name)) for name in frame.columns], axis="columns")
    frame = numbered(frame)
    stack, findings = Stack(spec), Findings(digests=[frame_digest(frame)])
    folder = recipe.folder if recipe else Path.cwd()
    piece = Piece(with_absolute_paths(frame, folder, recipe), usual_decimal=None)
    stack.see(piece)
    _settle(stack, findings)
    return stack, findings, [piece]


def _settle(stack: Stack, findings: Findings) -> None:
    if not stack.rows:
        raise FoldwiseError("it is empty: there are no rows of data.")
    findings.notes += stack.settle()


def _grouped(pieces: Iterable[Piece], rows: int) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    room = rows
    for piece in pieces:
        rest = piece.frame
        while len(rest):
            group.append(replace(piece, frame=rest.iloc[:room]))
            rest, room = rest.iloc[room:], room - len(group[-1].frame)
            if not room:
                yield group
                group, room = [], rows
    if group:
        yield group


def _source(name: str, stack: Stack, findings: Findings, pieces: list[Piece]) -> Source:
    pieces = [piece for piece in pieces if len(piece.frame)]
    frame = stack.stacked(pieces)
    files = [
        (file, sum(len(x.frame) for x in run)) for file, run in groupby(pieces, lambda x: x.file)
    ]
    malformed = [
        (f"{name} ({file})" if file else name, row, "", text, rule)
        for file, row, text, rule in findings.malformed
    ]
    return Source(
        name=name,
        frame=attach(frame.reset_index(drop=True), stack.habits),
        digest=joint_digest(findings.digests),
        notes=findings.notes,
        rows=frame.index.to_numpy(),
        files=files,
        malformed=pd.DataFrame(malformed, columns=REJECTED_COLUMNS),
    )


def joint_digest(digests: list[str]) -> str:
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )
