import uuid

import pytest
from support.brokers import KafkaServer, redis_server


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def kafka():
    return KafkaServer()


@pytest.fixture(params=["redis", "kafka"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def stream(tmp_path, monkeypatch):
    """A new stream's name, and an empty working folder for its spool."""
    monkeypatch.chdir(tmp_path)
    return f"orders-{uuid.uuid4().hex[:8]}"
