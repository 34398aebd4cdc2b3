import signal
import subprocess
import sys
from itertools import count

from support import killed_drain

from foldwise.sources.streams import read_stream


def test_a_kill_at_any_line_loses_and_repeats_no_record(server, stream):
    command = [sys.executable, "-P", killed_drain.__file__, server.url, stream, "g"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as drains:
        for moment in count(1):
            sent = 5 * moment
            server.send(stream, [{"n": n, "kind": "same"} for n in range(sent - 5, sent)])
            print(moment, file=drains.stdin, flush=True)
            ending = int(drains.stdout.readline())
            frame, malformed = read_stream(server.url, stream, "g")
            assert sorted(frame["n"].astype(int)) == list(range(sent))
            assert malformed.empty
            if ending != -signal.SIGKILL:
                break
    assert ending == 0
    assert moment > 30
    assert server.acknowledged(stream, "g") == sent
