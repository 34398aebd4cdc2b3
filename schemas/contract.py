"""The data contract as a pandera schema."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import pandas as pd
import pandera.pandas as pa
import yaml
from pandera.engines.pandas_engine import Engine

from foldwise.schemas import reasons
from foldwise.schemas.sources import ColumnType

_DTYPES = {
    "number": "float64",
    "boolean": "float64",
    "category": "category",
    "date": "datetime64[us]",
}


def value_checks(limits: Mapping[str, Any]) -> dict[str, pa.Check]:
    """A column's checks on single values, by the rule's name as users read it."""
    checks = {}
    if "min" in limits:
        checks[reasons.BELOW.format(_shown(limits["min"]))] = pa.Check.ge(limits["min"])
    if "max" in limits:
        checks[reasons.ABOVE.format(_shown(limits["max"]))] = pa.Check.le(limits["max"])
    if "levels" in limits:
        checks[reasons.UNDECLARED_LEVEL] = pa.Check.isin(limits["levels"])
    if "pattern" in limits:
        # Flags such as (?i) have to stay in front.
        whole = re.sub(r"(?s)^((?:\(\?[a-zA-Z]+\))*)(.*)", r"\1^(?:\2)$", limits["pattern"])
        checks[reasons.OFF_PATTERN.format(limits["pattern"])] = pa.Check.str_matches(whole)
    return checks


def column_schema(kind: ColumnType, limits: Mapping[str, Any], description: str) -> pa.Column:
    """Only declared limits are checked, so an inferred contract accepts fresh data."""
    return pa.Column(
        _dtype(kind),
        checks=list(value_checks(limits).values()),
        nullable="required" not in limits,
        # pandera counts two blanks as a repeat, which the contract does not.
        unique="unique" in limits and "required" in limits,
        description=description + (", unique where it is not blank" if "unique" in limits else ""),
    )


def as_yaml(columns: dict[str, pa.Column], rules: list[str]) -> str:
    from pandera.io.pandas_io import serialize_schema  # slow to import

    # pandera's YAML has no place for a check across columns, so those are stated in words.
    description = "Rules across columns: " + "; ".join(rules) if rules else None
    schema = serialize_schema(pa.DataFrameSchema(columns, description=description))
    # pandera's own writer is pure Python, which takes seconds on a wide table.
    dumper = yaml.CSafeDumper if yaml.__with_libyaml__ else yaml.SafeDumper
    return yaml.dump(schema, Dumper=dumper, sort_keys=False)


@cache
def _dtype(kind: ColumnType) -> pa.DataType:
    return Engine.dtype(_DTYPES.get(kind, str))


def _shown(limit: float | pd.Timestamp) -> str:
    return str(limit).removesuffix(" 00:00:00").removesuffix(".0")
