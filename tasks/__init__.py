"""One thin Prefect task per stage."""

import foldwise.tracking  # noqa: F401  (turns telemetry off before Prefect loads)
