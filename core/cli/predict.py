"""foldwise predict"""

from typing import TYPE_CHECKING

from foldwise.cli.options import Overrides, with_settings
from foldwise.cli.output import print_json
from foldwise.schemas.errors import FoldwiseError

if TYPE_CHECKING:
    from foldwise.schemas.operations import OutputSpec


def predict(
    model: str,
    data: str | None = None,
    /,
    *,
    out: str | None = None,
    table: str | None = None,
    append: bool = False,
    overrides: Overrides = (),
    dask: str | None = None,
    json: bool = False,
) -> None:
    """Score new rows.

    Parameters
    ----------
    model
        A run id, a recipe's name or file (its champion), or an MLflow URI.
    data
        The new rows: a file, folder, glob or URL. Default: the recipe's score.source.
    out
        A .csv or .parquet file, or a database URL. Default: the recipe's score.out.
    table
        The table to write, when --out is a database.
    append
        Keep the table's other batches.
    overrides
        A recipe setting, such as sources.data.sheet=2 for the new rows. May be repeated.
    dask
        The address of a Dask scheduler to score on.
    json
        Print the result as one JSON object.
    """
    from foldwise.services import batch

    settings = with_settings(overrides, {"compute.dask": dask})
    scored = batch.score(model, data, _destination(out, table, append), settings)
    if json:
        print_json(vars(scored))
    else:
        print(scored)


def _destination(out: str | None, table: str | None, append: bool) -> "OutputSpec | None":
    from foldwise.schemas.operations import OutputSpec

    if out and table:
        return OutputSpec(url=out, table=table, mode="append" if append else "replace")
    if table or append or "://" in (out or ""):
        raise FoldwiseError("To write to a database, give both --out URL and --table NAME.")
    return OutputSpec(path=out) if out else None
