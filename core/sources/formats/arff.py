"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator

import pandas as pd

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.sources.formats import Reading
from foldwise.sources.formats.decoding import encoding_of, opened
from foldwise.sources.formats.frames import frame_of

# liac-arff refuses dates, so they are read as strings and typed like any other column.
_DATE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


def read(reading: Reading) -> Iterator[pd.DataFrame]:
    arff = import_extra("arff", "formats")
    with opened(reading.path, encoding_of(reading.path, reading.spec.encoding)) as file:
        try:
            content = arff.load(_DATE.sub(r"\1string", line) for line in file)
        except (arff.ArffException, ValueError) as error:
            raise FoldwiseError(f"it cannot be read as ARFF: {error}") from None
    names, rows = [name for name, _ in content["attributes"]], content["data"]
    columns = ([row[at] for row in rows] for at in range(len(names)))
    frame = frame_of(names, columns, range(1, len(rows) + 1))
    nominal = [
        x
        for x, (_, kind) in zip(frame, content["attributes"], strict=True)
        if isinstance(kind, list)
    ]
    yield frame.astype(dict.fromkeys(nominal, "category"))
