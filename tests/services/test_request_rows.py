import json

import pytest

from foldwise.schemas.errors import FoldwiseError
from foldwise.services.request_rows import rows_of

RECORDS = [{"zip": "02134", "region": "NA"}, {"zip": "2134", "region": None}]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("zip,region\n02134,NA\n2134,\n", "text/csv"),
        ("\ufeffzip;region\r\n02134;NA\r\n2134;\r\n", "text/csv; charset=utf-8"),
        (RECORDS, "application/json"),
        ([RECORDS[0], {"zip": "2134"}], ""),
        ({"dataframe_records": RECORDS}, "application/json"),
        ({"instances": RECORDS}, "application/json"),
        ({"inputs": {"zip": ["02134", "2134"], "region": ["NA", None]}}, "application/json"),
        (
            {
                "dataframe_split": {
                    "columns": ["zip", "region"],
                    "data": [["02134", "NA"], ["2134", None]],
                }
            },
            "application/json",
        ),
    ],
)
def test_every_shape_keeps_its_cells(body, content_type):
    text = body if isinstance(body, str) else json.dumps(body)
    rows = rows_of(text.encode(), content_type)
    assert rows.fillna("").to_numpy().tolist() == [["02134", "NA"], ["2134", ""]]


@pytest.mark.parametrize(
    ("body", "content_type", "message"),
    [
        (b"a,b\n1,2,3\n", "text/csv", "Row 1"),
        (b'a,b\n1,"2\n', "text/csv", "cannot be read"),
        (b"a,b\n", "text/csv", "no rows"),
        (b"\xff\xfe", "text/csv", "cannot be read"),
        (b"[1, 2]", "application/json", "no records"),
        (b'{"a": [1], "b": []}', "application/json", "cannot be read"),
        (b"[" * 100_000, "application/json", "cannot be read"),
    ],
    ids=range(7),
)
def test_a_bad_body_gets_a_message(body, content_type, message):
    with pytest.raises(FoldwiseError, match=message):
        rows_of(body, content_type)
