"""What a run shows in the Prefect UI."""

import re
from collections.abc import Iterable

import pandas as pd
from prefect.artifacts import create_link_artifact, create_markdown_artifact

from foldwise.schemas.notice import Notice
from foldwise.sources import Dataset
from foldwise.steps import StagePlan

OPEN_IN_MLFLOW = "Open this run in MLflow"
_MOST_ROWS = 60
_LONGEST_CELL = 200


def publish(
    title: str, subject: str, lines: Iterable[Notice | str], tables: Iterable[pd.DataFrame] = ()
) -> None:
    """One page of sentences and tables. Prefect keeps the history of each title and subject."""
    sentences = "\n".join(f"- {_plain(line)}" for line in lines)
    parts = [f"### {title}", sentences, *(_table(table) for table in tables if len(table))]
    create_markdown_artifact("\n\n".join(parts), key=_key(f"{subject} {title}"), description=title)


def publish_validation(dataset: Dataset, subject: str) -> None:
    counts = f"{dataset.rows_read:,} rows read, {len(dataset.frame):,} accepted."
    broken = dataset.rejected.groupby(["column", "rule"], dropna=False).size()
    types = pd.DataFrame(dataset.types.items(), columns=["column", "type"])
    lines: list[Notice | str] = [counts, *dataset.notices, *dataset.left_out.values()]
    publish("Validation", subject, lines, [broken.reset_index(name="cells"), types])


def publish_diagnosis(title: str, subject: str, plan: StagePlan) -> None:
    if plan.diagnosis.notices:
        publish(title, subject, plan.diagnosis.notices, plan.diagnosis.tables.values())


def publish_link(url: str, subject: str) -> None:
    create_link_artifact(
        url, OPEN_IN_MLFLOW, key=_key(f"{subject} mlflow"), description="MLflow run"
    )


def _table(table: pd.DataFrame) -> str:
    shown = table.head(_MOST_ROWS)
    rows = [map(_cell, shown.columns), ["---"] * shown.shape[1]]
    rows += [map(_cell, row) for row in shown.itertuples(index=False)]
    more = f"\n\nThe first {_MOST_ROWS} of {len(table):,} rows." if len(table) > _MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + more


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.5g}"
    return _plain(str(value)[:_LONGEST_CELL])


def _plain(text: object) -> str:
    """Users' text, with every sign that Markdown would act on escaped."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
