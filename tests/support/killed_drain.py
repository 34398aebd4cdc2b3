"""Drains a stream in a child that is killed on reaching its nth new line, for each n given.

Only lines that touch the spool or acknowledge count. Forking spares each child the imports.
"""

import os
import signal
import sys

import confluent_kafka  # noqa: F401
import redis  # noqa: F401

from foldwise.sources import streams

WATCHED = {"_drain", "append", "compact", "_add_file", "_write", "acknowledge"}


def die_at(moment):
    reached = set()

    def on_line(frame, event, _):
        reached.add((frame.f_code, frame.f_lineno, event))
        if len(reached) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        return on_line

    def on_call(frame, *_):
        ours = frame.f_globals.get("__name__", "").startswith(streams.__name__)
        return on_line if ours and frame.f_code.co_name in WATCHED else None

    sys.settrace(on_call)


if __name__ == "__main__":
    streams.kafka.BATCH = streams.redis.BATCH = 3
    streams.spool._MOST_SMALL_FILES = 1
    for line in sys.stdin:
        if not (child := os.fork()):
            die_at(int(line))
            streams.read_stream(*sys.argv[1:])
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
