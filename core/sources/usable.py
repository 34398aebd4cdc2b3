"""Which columns can be features, and why the others cannot."""

import re
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.sources.cells.numbers import has_fractions
from foldwise.sources.inference.learned import Learned

_ID_NAME = re.compile(
    r"(^|[\W_])(id|uuid|guid|dni|nif|folio|identificador|identifier|rownames?)($|[\W_])|_(key|pk)$"
    r"|^(case|user|cust(omer)?|client|patient|subj(ect)?|person|row|order|record)id$"
    r"|^(index|idx|row|fila|obs|key|pk|no\.?|nº|#|unnamed.*|c[oó]d(e|igo)?)$",
    re.IGNORECASE,
)
_CAMEL_ID = re.compile(r"[a-z]I[dD]$|^id[A-Z]|^ID[a-z]")
_TIME_NAME = re.compile(
    r"^[tx]\d*$|time|tiempo|day|d[ií]a|week|semana|month|mes|year|a[ñn]o|period|age|edad",
    re.IGNORECASE,
)
_COUNTER_ROWS = 50

EXCLUDED = Notice("excluded by the recipe", "excluida en la receta")
NOT_LISTED = Notice("not among the recipe's features", "no figura entre las variables de la receta")
IDENTIFIER = Notice(
    "an identifier: it names rows rather than describing them",
    "es un identificador: nombra las filas, no las describe",
)
EMPTY = Notice("empty: it has no values", "está vacía: no tiene valores")
CONSTANT = Notice("constant: every row has the same value", "es constante: no cambia entre filas")


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _CAMEL_ID.search(name))


def is_identifier(name: str, learned: Learned) -> bool:
    """Whole numbers or codes that do not repeat, and are named like an id or just count rows."""
    kind, values = learned.form.type, learned.typed.values
    if kind not in ("number", "category") or len(values) < 3:
        return False
    if kind == "category":
        return named_like_id(name) and len(learned.form.levels) >= 0.9 * len(values)
    if has_fractions(values[:100]):
        return False
    if named_like_id(name):
        return len(pd.unique(values)) >= 0.9 * len(values)
    if len(values) < _COUNTER_ROWS or _TIME_NAME.search(name):
        return False
    low, high = values.min(), values.max()
    return low in (0, 1) and high - low + 1 == len(values) == len(pd.unique(values))


def why_useless(values: Any) -> Notice | None:
    """One value beside blanks is kept: whether it is there may say something."""
    codes = values.codes if isinstance(values, pd.Categorical) else values
    blank = np.asarray(pd.isna(values))
    if blank.all():
        return EMPTY
    if blank.any() or not (codes[:100] == codes[0]).all():
        return None
    return CONSTANT if (codes == codes[0]).all() else None
