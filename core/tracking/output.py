"""Writing a batch's predictions, by way of drafts that go when the run ends."""

from dataclasses import dataclass
from pathlib import Path

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.operations import OutputSpec
from foldwise.scoring.batches import Batch
from foldwise.scoring.files import check_file, write_file
from foldwise.scoring.predictions import Predictions
from foldwise.sources import redact
from foldwise.sources.secrets import expand
from foldwise.tracking.liveness import draft_beside, scratch_folder


@dataclass(frozen=True)
class Scored:
    model_uri: str
    rows: int
    problems: int
    unseen_levels: dict[str, int]  # rows, by column
    out: str

    def __str__(self) -> str:
        flagged = f" {self.problems:,} have a `problem`." if self.problems else ""
        if self.unseen_levels:
            counts = ", ".join(f"{name} ({rows:,})" for name, rows in self.unseen_levels.items())
            flagged += f" Rows with a level that training never saw: {counts}."
        return f"Wrote {self.rows:,} predictions of {self.model_uri} to {self.out}.{flagged}"


def write_predictions(batch: Batch, out: OutputSpec | None, uri: str, run_name: str) -> Scored:
    """To `out`, or else where the recipe says. `uri` is the model's."""
    out = _destination(batch, out)
    predictions = Predictions(batch)
    inputs = [batch.source, *batch.recipe.sources.values()]
    if out.path is not None:
        check_file(Path(out.path), inputs)
        path = Path(out.path).resolve()
        write_file(predictions, path, draft_beside(path, run_name))
    else:
        from foldwise.scoring.tables import check_table, write_table

        url = expand(str(out.url), batch.secret)
        check_table(out, url, inputs)
        write_table(predictions, out, url, scratch_folder(run_name) / "spool")
    place = out.path or f"{out.table} in {redact(str(out.url))}"
    unseen = dict(predictions.unseen_levels)
    return Scored(uri, predictions.rows, predictions.problems, unseen, place)


def _destination(batch: Batch, out: OutputSpec | None) -> OutputSpec:
    if out is not None:
        return out.anchored(Path.cwd())
    if batch.recipe.score.out is None:
        raise FoldwiseError("Say where to write: --out FILE, or `score.out` in the recipe.")
    return batch.recipe.score.out.anchored(batch.recipe.folder)
