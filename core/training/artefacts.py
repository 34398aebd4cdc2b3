"""The tables and settings that a run leaves."""

from pathlib import Path

import pandas as pd

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Selection, Study
from foldwise.rows import spaced
from foldwise.schemas.yaml_text import to_yaml
from foldwise.sources import redacted_recipe, write_csv
from foldwise.steps import check_prepared

_CHECKED_ROWS = 2_000


def write_artefacts(
    study: Study, evaluation: Evaluation, explanation: Explanation, folder: Path
) -> None:
    split = study.split
    tables = {
        "cv_results": cv_results(study.selection),
        "effects": explanation.effects,
        "rejected": split.dataset.rejected,
        "prepared_sample": _prepared_sample(study),
        **evaluation.tables,
        **explanation.tables,
    }
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    evaluation.predictions.to_parquet(folder / "predictions.parquet", index=False)
    (folder / "recipe.yaml").write_text(resolved_recipe(study), encoding="utf-8")
    (folder / "schema.yaml").write_text(split.dataset.contract.to_yaml(), encoding="utf-8")


def resolved_recipe(study: Study) -> str:
    """The recipe with what was inferred written in, and without secrets."""
    settings = {"name": study.split.recipe.name, **redacted_recipe(study.split.recipe)}
    settings["target"]["kind"] = study.split.target.kind
    return to_yaml({**settings, "metric": study.split.metric.name})


def cv_results(selection: Selection) -> pd.DataFrame:
    """A row for each candidate. One that failed has its cause, and no score."""
    entries = selection.entries
    params = pd.DataFrame([entry.params for entry in entries], dtype=object)
    folds = pd.DataFrame([dict(enumerate(entry.fold_scores)) for entry in entries])
    parts = [
        pd.DataFrame({"model": [entry.model for entry in entries]}),
        params.add_prefix("param_"),
        pd.DataFrame([(entry.mean, entry.se) for entry in entries], columns=["mean", "se"]),
        folds.rename(columns=lambda fold: f"fold_{fold + 1}"),
    ]
    return pd.concat(parts, axis=1).assign(
        train=[entry.train_score for entry in entries],
        selected=[entry is selection.best for entry in entries],
        status=["failed" if entry.error else "ok" for entry in entries],
        error=[entry.error for entry in entries],
    )


def _prepared_sample(study: Study) -> pd.DataFrame:
    chain, train = study.model.chains[0], study.split.train
    matrix = chain.transform(train.X.take(spaced(len(train), _CHECKED_ROWS)))
    return check_prepared(chain.steps, matrix)
