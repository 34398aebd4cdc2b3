"""foldwise inspect"""

from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.cli.options import Overrides
from foldwise.cli.output import print_json, print_table
from foldwise.schemas.errors import FoldwiseError

if TYPE_CHECKING:
    from foldwise.schemas.recipe import Recipe
    from foldwise.sources import Table
    from foldwise.sources.overview import Overview


def inspect(
    data: str,
    /,
    *,
    out: Path | None = None,
    overrides: Overrides = (),
    json: bool = False,
) -> None:
    """Show how the data is read, and a profile of each column.

    Parameters
    ----------
    data
        A table (file, folder, glob or URL) or a recipe (.yaml).
    out
        Write the table as read to this .parquet or .csv file.
    overrides
        Any recipe setting, such as sources.data.sheet=2. May be repeated.
    json
        Print the result as one JSON object.
    """
    from foldwise.schemas.loading import is_recipe_file, load_recipe
    from foldwise.sources.inference.table import raise_together
    from foldwise.sources.overview import overview
    from foldwise.sources.rejections import summary

    recipe = load_recipe(data, target=None if is_recipe_file(data) else "", overrides=overrides)
    if out is not None:
        _check_destination(out, recipe)
    table = read_table(recipe)
    found = overview(table, recipe)
    problems = [line.strip() for line in summary(table, found.breaches).splitlines()]
    if json:
        columns = found.profile.astype(object).where(found.profile.notna(), None).to_dict("records")
        print_json(
            {
                "rows": len(table.frame),
                "notes": found.notes,
                "columns": columns,
                "problems": problems,
            }
        )
    else:
        _print_overview(table, found, problems)
    raise_together(found.errors)
    if out is not None:
        _write(found, out)


def read_table(recipe: "Recipe") -> "Table":
    from foldwise.services.session import secret_block
    from foldwise.sources import combine, ingest_all

    return combine(ingest_all(recipe, secret_block), recipe)


def _print_overview(table: "Table", found: "Overview", problems: list[str]) -> None:
    rows, columns = table.frame.shape
    _print_line(f"{rows:,} rows, {columns:,} columns")
    for note in found.notes:
        _print_line(note)
    print()
    lines = [
        (
            x.column,
            x.format,
            f"{x.missing_share:.1%}",
            _values(x.levels, x.summary, x.type),
            x.remark,
        )
        for x in found.profile.itertuples()
    ]
    print_table(["column", "type", "missing", "range or top levels", ""], lines)
    if problems:
        print("\n  Cells that break the contract:")
        for problem in problems:
            _print_line(f"  {problem}")


def printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _print_line(text: str) -> None:
    print(f"  {printable(text)}")


def _values(levels: int, summary: str, kind: str) -> str:
    several = kind == "category" and summary and levels > 1
    return f"{levels:,} levels: {summary}" if several else summary


def _check_destination(out: Path, recipe: "Recipe") -> None:
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise FoldwiseError("--out must end in .parquet or .csv.")
    for spec in recipe.sources.values():
        source = Path(spec.location).expanduser().resolve()
        if spec.location and (
            out.resolve().match(str(source)) or out.resolve().is_relative_to(source)
        ):
            raise FoldwiseError(
                f"--out {out} would be written into a source. Choose another place."
            )


def _write(found: "Overview", out: Path) -> None:
    from foldwise.sources import write_csv

    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() == ".csv":
        write_csv(found.frame, out)
    else:
        found.frame.to_parquet(out, index=False)
