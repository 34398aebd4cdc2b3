"""A table as it is read, before any row or column is set aside."""

from dataclasses import dataclass

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe
from foldwise.sources import usable
from foldwise.sources.contract import Breach, Contract, typed_frame
from foldwise.sources.inference.table import column_spec, learn_columns
from foldwise.sources.profile import count_duplicates, profile
from foldwise.sources.remarks import on_formats
from foldwise.sources.source import Table
from foldwise.sources.totals import total_rows


@dataclass
class Overview:
    frame: pd.DataFrame  # every row; a cell that cannot be read is blank
    profile: pd.DataFrame
    notes: list[str]
    breaches: list[Breach]
    errors: list[FoldwiseError]  # ambiguous columns, which are left out of the rest


def overview(table: Table, recipe: Recipe) -> Overview:
    specs = {name: column_spec(recipe, name, table.source_of(name).name) for name in table.frame}
    learned, errors = learn_columns(table.frame, specs, levels_only={recipe.target.column})
    contract = Contract({name: x.form for name, x in learned.items()}, recipe.contract.rules)
    values = {name: column.typed.values for name, column in learned.items()}
    described = profile(contract.columns, values)
    described["remark"] = [
        "identifier"
        if column.form.type == "id" or usable.is_identifier(name, column)
        else str(usable.why_useless(values[name]) or "").partition(":")[0]
        for name, column in learned.items()
    ]
    size = len(table.frame)
    counts = {
        "malformed and set aside": len(table.main.malformed),
        "the total of others, which training sets aside": total_rows(learned, size).sum(),
        "duplicates of an earlier row": count_duplicates(values.values(), size) if values else 0,
    }
    notes = [str(notice) for notice in (*table.notices, *on_formats(learned))]
    notes += [f"Rows that are {what}: {count:,}." for what, count in counts.items() if count]
    frame = typed_frame(values, table.frame.index)
    return Overview(
        frame=frame.astype(
            {name: "boolean" for name, x in contract.types.items() if x == "boolean"}
        ),
        profile=described,
        notes=notes,
        breaches=contract.table_breaches({name: x.typed for name, x in learned.items()}),
        errors=list(errors.values()),
    )
