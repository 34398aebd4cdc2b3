"""The rows in a request's body, with every cell as it was sent."""

import csv
import json
from io import StringIO
from typing import Any

import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.formats.frames import flattened, frame_of

# What MLflow's protocol calls a list of records.
_RECORD_KEYS = ("dataframe_records", "instances", "inputs")
_SHAPES = 'Send CSV as text/csv, or JSON such as {"dataframe_records": [{"column": 1}]}.'


def rows_of(body: bytes, content_type: str) -> pd.DataFrame:
    try:
        text = body.decode("utf-8-sig")
        is_csv = content_type.lower().startswith("text/csv")
        names, rows = _from_csv(text) if is_csv else _from_json(json.loads(text))
    except (ValueError, csv.Error, RecursionError) as error:
        raise FoldwiseError(f"The request cannot be read: {error}. {_SHAPES}") from None
    if not rows:
        raise FoldwiseError(f"The request has no rows. {_SHAPES}")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise FoldwiseError(f"Row {number} does not have the header's {len(names)} cells.")
    return frame_of(names, zip(*rows, strict=True), range(len(rows)))


def _from_csv(text: str) -> tuple[list[Any], list[Any]]:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = csv.reader(StringIO(text, newline=""), delimiter=delimiter, strict=True)
    return next(lines, []), [[cell or None for cell in line] for line in lines if line]


def _from_json(content: Any) -> tuple[list[Any], list[Any]]:
    match content:
        case {"dataframe_split": {"columns": list(names), "data": list(rows)}}:
            return names, rows
        case dict() if key := next((key for key in _RECORD_KEYS if key in content), None):
            return _from_json(content[key])
        case dict() if content and all(isinstance(cells, list) for cells in content.values()):
            return list(content), [list(row) for row in zip(*content.values(), strict=True)]
        case dict():
            return _from_json([content])
        case list() if all(isinstance(record, dict) for record in content):
            records = [flattened(record) for record in content]
            names = list({name: None for record in records for name in record})
            return names, [[record.get(name) for name in names] for record in records]
    raise ValueError("it holds no records")
