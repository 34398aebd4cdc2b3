"""A model behind MLflow's scoring server."""

import gc
import json
import sys
from typing import Any

import mlflow.pyfunc
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from mlflow.pyfunc import scoring_server
from starlette.concurrency import run_in_threadpool

from foldwise.schemas.errors import FoldwiseError
from foldwise.services.guard import guarded
from foldwise.services.network import url_of
from foldwise.services.request_rows import rows_of
from foldwise.services.session import close_dead_runs_if_any
from foldwise.tracking.loading import StoredModel, load_model
from foldwise.tracking.pyfunc import RawRowsModel

MOST_REQUEST_BYTES = 100_000_000


def serve_model(model: str, host: str, port: int) -> None:
    close_dead_runs_if_any()
    stored = load_model(model)
    app = guarded(create_app(stored), host)

    class Server(uvicorn.Server):
        async def startup(self, sockets: Any = None) -> None:
            await super().startup(sockets)
            gc.freeze()
            print(f"Serving {stored.uri} at {url_of(host, port)}/invocations", file=sys.stderr)

    Server(uvicorn.Config(app, host, port, log_level="warning")).run()


def create_app(stored: StoredModel) -> FastAPI:
    """MLflow's app, behind one that reads rows as `predict` does.

    MLflow's own reading of CSV turns the postcode 02134 into 2134, and the region NA into a blank.
    """
    served = mlflow.pyfunc.load_model(str(stored.folder), suppress_warnings=True)
    model = RawRowsModel(served.get_raw_model())
    model.predict(model.predictor.example.head(1))  # the first request need not wait for imports
    app = FastAPI(openapi_url=None)

    def answer(body: bytes, content_type: str) -> Response:
        try:
            answers = model.predict(rows_of(body, content_type))
        except FoldwiseError as error:
            return _refusal(400, str(error))
        text = json.dumps({"predictions": answers.to_dict("records")})
        return Response(text, media_type="application/json")

    @app.post("/invocations")
    async def invocations(request: Request) -> Response:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > MOST_REQUEST_BYTES:
                return _refusal(413, "A request may hold 100 MB. Use `foldwise predict` for more.")
        return await run_in_threadpool(answer, bytes(body), request.headers.get("content-type", ""))

    app.mount("/", scoring_server.init(served))
    return app


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error_code": "BAD_REQUEST", "message": message}, status)
