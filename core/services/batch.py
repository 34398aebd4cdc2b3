"""`predict` and `monitor`. They are flow runs where a Prefect server is named.

Elsewhere, starting one would take longer than most batches, so they leave a note for `up` instead.
"""

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from foldwise.services.imports import without_collection
from foldwise.services.messages import progress_on_stderr, quiet_libraries
from foldwise.services.session import close_dead_runs_if_any, secret_block, session
from foldwise.tracking.lookup import looking_up

if TYPE_CHECKING:
    from foldwise.monitoring.watch import Findings
    from foldwise.schemas.operations import OutputSpec
    from foldwise.tracking.notes import Note
    from foldwise.tracking.output import Scored
    from foldwise.tracking.request import Request


def score(
    model: str, data: str | None, out: "OutputSpec | None", overrides: Sequence[str]
) -> "Scored":
    if os.environ.get("PREFECT_API_URL"):
        with session("foldwise.flows.score"):
            from foldwise.flows.score import score_now
            from foldwise.tracking.request import Request

            return score_now(Request("score", model, data, overrides), out)
    with looking_up(model) as find:
        with without_collection():
            from foldwise.tracking.loading import load_model
            from foldwise.tracking.output import write_predictions
            from foldwise.tracking.request import Request

        request = Request("score", model, data, overrides)
        with _noted(request) as note:
            stored = load_model(model, find)
            batch = request.batch(stored, secret_block)
            scored = write_predictions(batch, out, stored.uri, note.name)
            note.message = str(scored)
    return scored


def monitor(model: str, data: str | None, overrides: Sequence[str]) -> tuple[str, "Findings"]:
    """The MLflow run's id, and what it found."""
    with without_collection():
        from foldwise.monitoring.check import check
        from foldwise.tracking.loading import load_model
        from foldwise.tracking.monitoring_log import drift_event, log_findings, monitoring_run
        from foldwise.tracking.request import Request
        from foldwise.tracking.store import open_store, store_failures

        open_store()
    request = Request("monitor", model, data, overrides)
    if os.environ.get("PREFECT_API_URL"):
        with session("foldwise.flows.monitor"):
            from foldwise.flows.monitor import monitor_now

            return monitor_now(request)
    with store_failures(), _noted(request) as note:
        stored = load_model(model)
        batch = request.batch(stored, secret_block)
        with monitoring_run(batch.recipe.name, note.name) as run:
            note.mlflow_run = run.id
            findings = check(batch, stored.reference)
            log_findings(run, stored, findings)
        note.message = findings.verdict
        note.event = drift_event(batch.recipe.name, run, findings) if findings.alerts else None
    return run.id, findings


@contextmanager
def _noted(request: "Request") -> Iterator["Note"]:
    from foldwise.tracking.notes import noted_run

    close_dead_runs_if_any()
    # As in a flow run, SIGTERM removes the draft and records the end.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_on_stderr(), quiet_libraries(), noted_run(request.job, request.shown) as note:
            yield note
    finally:
        signal.signal(signal.SIGTERM, before)
        gc.unfreeze()
