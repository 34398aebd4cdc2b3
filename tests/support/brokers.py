"""A real Redis server, and the mock broker that is built into the Kafka client."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import confluent_kafka
import pytest
import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry


class RedisServer:
    def __init__(self, port):
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis("127.0.0.1", port, retry=Retry(ConstantBackoff(0.05), 200))

    def send(self, stream, messages):
        pipeline = self.client.pipeline()
        for message in messages:
            pipeline.xadd(stream, message if isinstance(message, dict) else {"data": message})
        pipeline.execute()

    def acknowledged(self, stream, group):
        [info] = [g for g in self.client.xinfo_groups(stream) if g["name"].decode() == group]
        return self.client.xlen(stream) - info["lag"] - info["pending"]


class KafkaServer:
    def __init__(self):
        self.producer = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
        [broker] = self.producer.list_topics(timeout=10).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        self.url = f"kafka://{self.address}"

    def send(self, topic, messages):
        for number, message in enumerate(messages):
            value = json.dumps(message) if isinstance(message, dict) else message
            self.producer.produce(topic, value, key=str(number))
        assert self.producer.flush(20) == 0

    def acknowledged(self, topic, group):
        consumer = confluent_kafka.Consumer({"bootstrap.servers": self.address, "group.id": group})
        parts = consumer.list_topics(topic, 10).topics[topic].partitions
        places = consumer.committed([confluent_kafka.TopicPartition(topic, p) for p in parts], 10)
        consumer.close()
        return sum(max(place.offset, 0) for place in places)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def redis_server(folder):
    program = shutil.which("valkey-server") or shutil.which("redis-server")
    if program is None:
        pytest.skip("neither valkey-server nor redis-server is installed")
    port = free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            server = RedisServer(port)
            server.client.ping()
            yield server
        finally:
            process.terminate()
