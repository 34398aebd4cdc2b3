"""What a `ChildServer` runs: it prints its port when ready, and stops when stdin closes."""

import gc
import json
import os
import sys
import threading
from importlib import import_module
from typing import Any

_SECONDS_TO_STOP = 15


class Lifeline(threading.Thread):
    """Ends the process when the parent lets go: at once if nothing has been served yet."""

    server: Any = None

    def run(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        if self.server is not None:
            self.server.should_exit = True
            threading.Event().wait(_SECONDS_TO_STOP)
        os._exit(0)


def main(app: str, host: str, port: int) -> None:
    lifeline = Lifeline(daemon=True)
    lifeline.start()
    parent = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Collecting during imports finds nothing and costs a quarter of the start.
    gc.disable()
    import uvicorn

    from foldwise.services.guard import guarded

    module = import_module(f"foldwise.services.{app}_server")

    class Server(uvicorn.Server):
        async def startup(self, sockets: Any = None) -> None:
            await super().startup(sockets)
            gc.freeze()
            gc.enable()
            lifeline.server = self
            print(self.servers[0].sockets[0].getsockname()[1], file=parent, flush=True)

    application = guarded(module.create_app(), host, password=module.NEEDS_PASSWORD_GUARD)
    config = uvicorn.Config(
        application, host, port, lifespan="on", log_level="warning", timeout_graceful_shutdown=2
    )
    Server(config).run()
    # Everything is on disk by now, and tearing the interpreter down takes a second.
    os._exit(0)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
