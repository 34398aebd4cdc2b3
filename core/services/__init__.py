"""The servers and the runner."""

import foldwise.tracking  # noqa: F401  (turns telemetry off before Prefect loads)
