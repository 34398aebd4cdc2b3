"""How much is missing, in which patterns, and whether at random."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from foldwise.rows import Rows
from foldwise.schemas.notice import Notice
from foldwise.steps.columns import Columns, gaps_of, observed
from foldwise.steps.missing.little import LittleResult, little_test
from foldwise.steps.missing.predictors import SIGNIFICANCE, gap_predictors
from foldwise.steps.preparation import Diagnosis
from foldwise.steps.sampling import diagnosis_rows
from foldwise.steps.wording import listed
from foldwise.target import Target

_MOST_ROWS = 20_000
_MOST_GAP_COLUMNS = 30
_MOST_PATTERNS = 10
_LITTLE_GAP_COLUMNS = 8
_LITTLE_COLUMNS = 20
_FEWEST_VALUES = 10

_NOT_AT_RANDOM = Notice(
    "Whether values are missing not at random, that is, because of what they would have been, "
    "cannot be told from the data; only knowing how they were collected can settle it.",
    "Los datos no permiten saber si los valores faltan de forma no aleatoria, es decir, por lo que "
    "habrían sido; solo lo aclara conocer cómo se recogieron.",
)


def diagnose_missing(train: Rows, target: Target) -> Diagnosis:
    columns = Columns.of(train.X)
    counts = {name: int(np.count_nonzero(gaps_of(v))) for name, v in columns.data.items()}
    names = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    if not names:
        return Diagnosis([Notice("No feature has blanks.", "Ninguna variable tiene huecos.")])
    shares = pd.DataFrame({"column": names, "blank": [counts[name] for name in names]})
    shares["share"] = shares["blank"] / len(columns)
    rows = diagnosis_rows(columns, _MOST_ROWS)
    sample, worst = columns.take(rows), names[:_MOST_GAP_COLUMNS]
    y = pd.Categorical(train.y[rows]) if target.n_classes else train.y[rows]
    predictors = gap_predictors(sample.replacing({target.column: y}), worst)
    tables = {"shares": shares, "patterns": _patterns(sample, worst), "predictors": predictors}
    notices = [_share_notice(shares)]
    if little := _little(sample, names):
        tables["little"] = pd.DataFrame([asdict(little)])
        notices.append(_little_notice(little))
    return Diagnosis([*notices, _predictor_notice(predictors), _NOT_AT_RANDOM], tables)


def _patterns(sample: Columns, names: list[str]) -> pd.DataFrame:
    keys = sum(gaps_of(sample.data[name]).astype(np.int64) << bit for bit, name in enumerate(names))
    rows = pd.Series(keys).value_counts().head(_MOST_PATTERNS)
    blank = [", ".join(n for bit, n in enumerate(names) if key >> bit & 1) for key in rows.index]
    return pd.DataFrame(
        {
            "blank_columns": [text or "(none)" for text in blank],
            "rows": rows.to_numpy(),
            "share": rows.to_numpy() / len(sample),
        }
    )


def _little(sample: Columns, with_gaps: list[str]) -> LittleResult | None:
    """On the numeric columns with most gaps, and the first complete ones."""
    usable = {
        name: values
        for name, values in sample.numbers().items()
        if len(known := observed(values)) >= _FEWEST_VALUES and np.ptp(known) > 0
    }
    incomplete = [name for name in with_gaps if name in usable]
    complete = [name for name in usable if not np.isnan(usable[name]).any()]
    names = list(dict.fromkeys(incomplete[:_LITTLE_GAP_COLUMNS] + complete))[:_LITTLE_COLUMNS]
    return little_test(np.column_stack([usable[name] for name in names])) if incomplete else None


def _share_notice(shares: pd.DataFrame) -> Notice:
    name, share = shares["column"].iloc[0], shares["share"].iloc[0]
    return Notice(
        f"Features with blanks: {len(shares)}; '{name}' has most, in {share:.1%} of training rows.",
        f"Variables con huecos: {len(shares)}; '{name}' es la que más tiene, en el {share:.1%} de "
        "las filas de entrenamiento.",
    )


def _little_notice(little: LittleResult) -> Notice:
    p = "p < 0.001" if little.p_value < 0.001 else f"p = {little.p_value:.3f}"
    figures = f"(χ²({little.df}) = {little.statistic:.1f}, {p})"
    en, es = ("rejects", "rechaza")
    if little.p_value >= SIGNIFICANCE:
        en, es = ("does not reject", "no rechaza")
    return Notice(
        f"Little's test {en} that the numbers are missing completely at random {figures}.",
        f"La prueba de Little {es} que los números falten completamente al azar {figures}.",
    )


def _predictor_notice(predictors: pd.DataFrame) -> Notice:
    if predictors.empty:
        return Notice(
            "No column was found to predict where the blanks are.",
            "No se encontró ninguna columna que prediga dónde están los huecos.",
        )
    best = predictors.drop_duplicates("column")
    pairs = list(zip(best["column"], best["predictor"], strict=True))
    en = listed([f"'{column}' by '{predictor}'" for column, predictor in pairs])
    es = listed([f"'{column}' por '{predictor}'" for column, predictor in pairs])
    return Notice(
        f"Some blanks are predicted by other columns, so are at best missing at random: {en}.",
        f"Otras columnas predicen algunos huecos, que como mucho son aleatorios (MAR): {es}.",
    )
