import json
from unittest.mock import patch

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from foldwise.sources.streams import records as records_module
from foldwise.sources.streams.broker import Message
from foldwise.sources.streams.records import to_table


def table_of(*contents):
    return to_table([Message(str(n), parts) for n, parts in enumerate(contents)])


def test_json_keeps_its_types_and_nested_fields_become_columns():
    first = {"id": 2**60 + 1, "paid": True, "zip": "02134", "to": {"city": "León"}, "x": 1.5}
    second = {"tags": ["a"], "x": 2, "zip": 2134}
    frame, _ = table_of(*[(json.dumps(record).encode(),) for record in (first, second)])
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == {
        "id": [2**60 + 1, None],
        "paid": [True, None],
        "zip": ["02134", "2134"],
        "to.city": ["León", None],
        "x": [1.5, 2.0],
        "tags": [None, '["a"]'],
    }


def test_a_lone_field_is_a_column_unless_it_carries_json():
    assert table_of((b"note", b"hello"))[0].to_dict("list") == {"note": ["hello"]}
    frame, malformed = table_of((b"data", b'{"n": 1}'), (b"data", b"hello"))
    assert frame.to_dict("list") == {"n": [1]}
    assert malformed["message"].tolist() == ["1"]


def test_hostile_json_is_malformed_or_text():
    huge = b'{"n": 1' + b"0" * 400 + b"}"
    frame, malformed = table_of(
        (b"[" * 100_000,), (b'{"a": "\\ud800"}',), (huge,), (b'{"n": 1.5}',)
    )
    assert malformed["message"].tolist() == ["0", "1"]
    assert frame["n"].tolist() == ["1" + "0" * 400, "1.5"]


documents = st.dictionaries(
    st.sampled_from("abc"), st.none() | st.booleans() | st.integers() | st.floats() | st.text()
)


@given(st.lists(documents.filter(bool), max_size=8), st.integers(1, 3))
def test_the_table_does_not_depend_on_the_size_of_a_batch(records, size):
    contents = [(json.dumps(record).encode(),) for record in records]
    with patch.object(records_module, "BATCH", size):
        in_batches = table_of(*contents)[0]
    pd.testing.assert_frame_equal(in_batches, table_of(*contents)[0])


@given(st.lists(st.binary() | documents.map(lambda d: json.dumps(d).encode())))
def test_every_message_is_a_row_or_is_set_aside(contents):
    frame, malformed = table_of(*[(content,) for content in contents])
    assert len(frame) + len(malformed) == len(contents)
