"""The Prefect flows and their deployments: wiring only."""

import foldwise.tracking  # noqa: F401  (turns telemetry off before Prefect loads)
