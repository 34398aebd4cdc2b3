import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.streams import kafka as kafka_module
from foldwise.sources.streams import read_stream
from foldwise.sources.streams.spool import Spool


def numbered(numbers):
    return [{"n": n, "kind": "same"} for n in numbers]


def numbers_in(server, stream, group=None):
    return sorted(read_stream(server.url, stream, group)[0]["n"].astype(int))


def test_each_run_adds_what_is_new_and_keeps_equal_records(server, stream):
    server.send(stream, numbered([1, 2, 2]))
    assert numbers_in(server, stream, "g") == [1, 2, 2]
    assert numbers_in(server, stream, "g") == [1, 2, 2]
    server.send(stream, numbered([2, 3]))
    assert numbers_in(server, stream, "g") == [1, 2, 2, 2, 3]
    assert server.acknowledged(stream, "g") == 5


def test_nothing_is_acknowledged_when_the_spool_cannot_be_written(server, stream, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    server.send(stream, numbered(range(5)))
    with monkeypatch.context() as patch:
        patch.setattr(Spool, "_add_file", disk_full)
        with pytest.raises(FoldwiseError, match="No space left"):
            read_stream(server.url, stream, "g")
    assert server.acknowledged(stream, "g") == 0
    assert numbers_in(server, stream, "g") == list(range(5))


def test_malformed_messages_are_set_aside_with_the_reason(server, stream):
    server.send(stream, [b'{"n": 1}', b'{"n": ', b"[1]", b'{"n": "\xff"}', b'{"n": 2}'])
    for _ in range(2):
        frame, malformed = read_stream(server.url, stream)
        assert sorted(frame["n"]) == [1, 2]
        assert sorted(reason.split(":")[0] for reason in malformed["reason"]) == [
            "is not JSON",
            "is not UTF-8 text",
            "is not a JSON object with fields",
        ]


def test_two_working_folders_each_get_every_record(server, stream, tmp_path, monkeypatch):
    server.send(stream, numbered(range(4)))
    assert numbers_in(server, stream) == [0, 1, 2, 3]
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    assert numbers_in(server, stream) == [0, 1, 2, 3]


def test_a_new_group_repeats_nothing_and_stores_nothing_again(server, stream, tmp_path):
    server.send(stream, numbered(range(4)))
    assert numbers_in(server, stream, "first") == [0, 1, 2, 3]
    files = set(tmp_path.rglob("*.parquet"))
    assert numbers_in(server, stream, "second") == [0, 1, 2, 3]
    assert set(tmp_path.rglob("*.parquet")) == files


def test_a_stream_made_again_with_the_same_ids_adds_its_records(redis, stream):
    for n in (1, 2):
        redis.client.delete(stream)
        redis.client.xadd(stream, {"n": n}, id="1-1")
        read_stream(redis.url, stream)
    assert numbers_in(redis, stream, "another group") == [1, 2]


def test_a_stored_message_that_is_trimmed_while_unacknowledged_stays_a_row(redis, stream):
    redis.send(stream, numbered(range(3)))
    read_stream(redis.url, stream, "first")
    redis.client.xgroup_create(stream, "g", id="0")
    redis.client.xreadgroup("g", "foldwise", {stream: ">"})
    redis.client.xtrim(stream, 1, approximate=False)
    frame, malformed = read_stream(redis.url, stream, "g")
    assert (frame["n"].tolist(), len(malformed)) == (["0", "1", "2"], 0)


@pytest.mark.parametrize("query", ["decode_responses=True", "protocol=3", "socket_timeout=5"])
def test_a_url_written_for_another_program_gives_the_same_records(redis, stream, query):
    redis.send(stream, numbered(range(3)))
    assert read_stream(f"{redis.url}?{query}", stream)[0]["n"].tolist() == ["0", "1", "2"]


def test_databases_chosen_in_the_query_keep_their_records_apart(redis, stream):
    urls = {number: f"{redis.url}?db={number}" for number in "12"}
    for number, url in urls.items():
        with Redis.from_url(url) as client:
            client.xadd(stream, {"n": number})
    for number, url in [*urls.items()] * 2:
        assert read_stream(url, stream)[0]["n"].tolist() == [number]


def test_an_unknown_setting_in_the_url_is_named(redis, stream):
    with pytest.raises(FoldwiseError, match=r"unknown setting.*'socket_timout'"):
        read_stream(f"{redis.url}?socket_timout=5", stream)


def test_simultaneous_runs_each_get_every_record(redis, stream):
    redis.send(stream, numbered(range(500)))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: numbers_in(redis, stream), range(4)))
    assert results == [list(range(500))] * 4


def test_the_spool_outlives_the_stream_and_many_small_runs(redis, stream, tmp_path):
    for n in range(70):
        redis.send(stream, numbered([n]))
        read_stream(redis.url, stream)
        redis.client.xtrim(stream, 0, approximate=False)
    redis.client.delete(stream)
    assert read_stream(redis.url, stream)[0]["n"].tolist() == [str(n) for n in range(70)]
    assert len(list(tmp_path.glob(".foldwise/spool/*/*.parquet"))) < 10


def test_a_message_trimmed_before_it_was_stored_is_counted(redis, stream):
    redis.send(stream, numbered(range(3)))
    redis.client.xgroup_create(stream, "g", id="0")
    redis.client.xreadgroup("g", "foldwise", {stream: ">"})
    redis.client.xtrim(stream, 2, approximate=False)
    frame, malformed = read_stream(redis.url, stream, "g")
    assert frame["n"].tolist() == ["1", "2"]
    assert "deleted before it could be stored" in malformed["reason"].item()


def test_a_damaged_spool_file_is_named(redis, stream, tmp_path):
    redis.send(stream, numbered(range(3)))
    read_stream(redis.url, stream)
    [file] = tmp_path.glob(".foldwise/spool/*/*.parquet")
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(FoldwiseError, match=f"{file.name} is damaged"):
        read_stream(redis.url, stream)


def test_an_unknown_stream_is_an_error(server, stream):
    with pytest.raises(FoldwiseError, match="is empty or does not exist"):
        read_stream(server.url, stream)


@pytest.mark.parametrize("start", ["redis://user:hunter2@", "kafka://"])
def test_a_server_that_is_down_gives_one_message_without_secrets(start, stream, monkeypatch):
    monkeypatch.setattr(kafka_module, "TIMEOUT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(FoldwiseError, match="cannot be read") as error:
            read_stream(f"{start}127.0.0.1:{deaf.getsockname()[1]}", stream)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url",
    ["redis://me:hunter2/x@host", "redis://:hunter2@[::1", "kafka://me:hunter2@host", "hunter2"],
)
def test_a_malformed_url_is_refused_without_being_quoted(url, stream):
    with pytest.raises(FoldwiseError, match="The url of stream") as error:
        read_stream(url, stream)
    assert "hunter2" not in str(error.value)
