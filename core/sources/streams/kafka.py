"""Kafka topics, with offsets committed by hand."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.sources.streams.broker import BATCH, TIMEOUT_SECONDS, Message

_POLL_SECONDS = 0.1
# The library's own log would repeat each failed attempt that the one error sums up.
_LOG = logging.getLogger("foldwise.kafka")
_LOG.addHandler(logging.NullHandler())
_LOG.propagate = False


@contextmanager
def connect(url: str, topic: str, group: str, client: dict[str, str]) -> Iterator["KafkaTopic"]:
    kafka = import_extra("confluent_kafka", "streams")
    settings = {
        "enable.metrics.push": False,
        "fetch.wait.max.ms": 50,
        **client,
        "bootstrap.servers": url.partition("://")[2].rstrip("/"),
        "group.id": group,
        "allow.auto.create.topics": False,
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "earliest",
    }
    try:
        with closing(kafka.Consumer(settings, logger=_LOG)) as consumer:
            yield KafkaTopic(kafka, consumer, topic)
    except kafka.KafkaException as error:
        raise FoldwiseError(
            f"The Kafka topic '{topic}' cannot be read: {error.args[0].str()}. "
            "Check the url, the `client` settings and that the broker is running."
        ) from None


class KafkaTopic:
    def __init__(self, kafka: Any, consumer: Any, topic: str) -> None:
        self._kafka, self._consumer, self._topic = kafka, consumer, topic

    def batches(self) -> Iterator[list[Message]]:
        ends = self._ends()
        # Assigned, not subscribed: a group would wait for a killed member's session to run out.
        self._consumer.assign([self._kafka.TopicPartition(self._topic, part) for part in ends])
        while ends:
            batch = []
            for record in self._poll():
                if not record.error():
                    batch.append(_message(record))
                if record.error() or record.offset() + 1 >= ends.get(record.partition(), 0):
                    ends.pop(record.partition(), None)
            if batch:
                yield batch

    def acknowledge(self, batch: list[Message]) -> None:
        places = (message.id.split("-") for message in batch)
        last = {int(partition): int(offset) for partition, offset, *_ in places}
        offsets = [self._kafka.TopicPartition(self._topic, p, at + 1) for p, at in last.items()]
        for committed in self._consumer.commit(offsets=offsets, asynchronous=False):
            if committed.error:
                raise self._kafka.KafkaException(committed.error)

    def _ends(self) -> dict[int, int]:
        """Each partition's next offset, as of now."""
        topic = self._consumer.list_topics(self._topic, TIMEOUT_SECONDS).topics[self._topic]
        if topic.error and topic.error.code() != self._kafka.KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise self._kafka.KafkaException(topic.error)
        return {part: self._end(part) for part in topic.partitions}

    def _end(self, partition: int) -> int:
        place = self._kafka.TopicPartition(self._topic, partition)
        if (marks := self._consumer.get_watermark_offsets(place, TIMEOUT_SECONDS)) is None:
            raise self._timed_out()
        return marks[1]

    def _timed_out(self) -> Exception:
        return self._kafka.KafkaException(self._kafka.KafkaError(self._kafka.KafkaError._TIMED_OUT))

    def _poll(self) -> list[Any]:
        """Records, and marks of a partition's end."""
        errors, deadline = self._kafka.KafkaError, time.monotonic() + 3 * TIMEOUT_SECONDS
        while not (records := self._consumer.consume(BATCH, _POLL_SECONDS)):
            if time.monotonic() > deadline:
                raise self._timed_out()
        for record in records:
            if record.error() and record.error().code() != errors._PARTITION_EOF:
                raise self._kafka.KafkaException(record.error())
        return records


def _message(record: Any) -> Message:
    # The time tells apart the equal offsets of a topic that was deleted and made again.
    name = f"{record.partition()}-{record.offset()}-{record.timestamp()[1]}"
    return Message(name, () if record.value() is None else (record.value(),))
