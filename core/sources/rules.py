"""Rules across columns, such as `end >= start`. They are parsed and interpreted, never run."""

import ast
import operator
import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from foldwise.schemas.errors import FoldwiseError
from foldwise.sources.cells.dates import read_date
from foldwise.sources.cells.labels import BOOLEAN_WORDS, Levels
from foldwise.sources.cells.text import cell_text, fold

_LONGEST_RULE = 300
_DAY = np.timedelta64(1, "D")
_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_CONSTANTS = {"true": True, "false": False}
_HELP = (
    "Use column names (in backticks if they have spaces), values, + - * / %, comparisons, "
    "in, and, or, not, abs()."
)


class Rule:
    def __init__(self, text: str) -> None:
        self.text = text
        self._quoted = {f"_quoted{at}": x for at, x in enumerate(re.findall("`([^`]*)`", text))}
        plain = text
        for alias, name in self._quoted.items():
            plain = plain.replace(f"`{name}`", alias, 1)
        try:
            if len(text) > _LONGEST_RULE:
                raise self._error(f"is longer than {_LONGEST_RULE} characters")
            self._tree = ast.parse(plain.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError):
            raise self._error("cannot be parsed") from None
        calls = [node.func for node in ast.walk(self._tree) if isinstance(node, ast.Call)]
        if any(getattr(function, "id", None) != "abs" for function in calls):
            raise self._error("calls a function")
        names = (n.id for n in ast.walk(self._tree) if isinstance(n, ast.Name) and n not in calls)
        self.columns = sorted({self._quoted.get(name, name) for name in names} - _CONSTANTS.keys())
        if not self.columns:
            raise self._error("names no column")

    def broken(self, columns: Mapping[str, Any]) -> np.ndarray:
        """The rows that break the rule. A row with a blank in one of its columns cannot."""
        filled = np.logical_and.reduce([pd.notna(columns[name]) for name in self.columns])
        present = {name: columns[name][filled] for name in self.columns}
        try:
            with np.errstate(all="ignore"):
                holds = np.asarray(self._value(self._tree, present))
        except (TypeError, OverflowError):
            raise self._error("mixes values of different types") from None
        if holds.dtype != bool:
            raise self._error("is not a condition")
        broken = np.zeros(len(filled), bool)
        broken[filled] = ~holds
        return broken

    def _value(self, node: ast.expr, columns: Mapping[str, Any]) -> Any:
        def value(child: ast.expr) -> Any:
            return self._value(child, columns)

        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Constant(value=str() as word):
                return word
            case ast.Name(id=name) if name in _CONSTANTS:
                return float(_CONSTANTS[name])
            case ast.Name(id=name):
                return _operand(columns[self._quoted.get(name, name)])
            case ast.Call(args=[argument], keywords=[]):
                return np.abs(_numeric(value(argument)))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](_numeric(value(operand)))
            case ast.BinOp(op=op, left=left, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](_numeric(value(left)), _numeric(value(right)))
            case ast.BoolOp(op=op, values=parts):
                return reduce(_OPERATORS[type(op)], (_numeric(value(part)) for part in parts))
            case ast.Compare(
                ops=[ast.In() | ast.NotIn() as op], comparators=[ast.List() | ast.Tuple() as items]
            ):
                left = value(node.left)
                found = np.any([_compare(operator.eq, left, value(x)) for x in items.elts], axis=0)
                return found if isinstance(op, ast.In) else ~found
            case ast.Compare(ops=ops) if all(type(op) in _OPERATORS for op in ops):
                sides = [value(side) for side in (node.left, *node.comparators)]
                tests = map(_compare, (_OPERATORS[type(op)] for op in ops), sides, sides[1:])
                return reduce(np.logical_and, tests)
        raise self._error("holds something that rules do not allow")

    def _error(self, problem: str) -> FoldwiseError:
        return FoldwiseError(f"contract.rules: '{self.text[:80]}' {problem}. {_HELP}")


def _operand(values: Any) -> Any:
    """Dates count in days, so that `end - start <= 30` reads as it should."""
    if values.dtype.kind == "M":
        return (values - np.datetime64(0, "D")) / _DAY
    return values if isinstance(values, np.ndarray | pd.Categorical) else pd.Categorical(values)


def _numeric(value: Any) -> Any:
    if isinstance(value, str | pd.Categorical):
        raise TypeError
    return value


def _compare(compare: Any, left: Any, right: Any) -> Any:
    left, right = _like(left, right), _like(right, left)
    if isinstance(left, pd.Categorical) and isinstance(right, pd.Categorical):
        return compare(np.asarray(left, dtype=object), np.asarray(right, dtype=object))
    if isinstance(left, pd.Categorical) or isinstance(right, pd.Categorical):
        return compare(left, right)
    # 0.1 + 0.2 == 0.3 has to hold.
    return compare(np.where(np.isclose(left, right, rtol=1e-13, atol=0), right, left), right)


def _like(constant: Any, column: Any) -> Any:
    """A constant in the terms of the column that it is compared with."""
    if isinstance(column, pd.Categorical) and isinstance(constant, str | float):
        label = cell_text(constant) or ""
        at = Levels(list(column.categories)).position(label)
        return label if at is None else column.categories[at]
    if not isinstance(constant, str):
        return constant
    if fold(constant) in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[fold(constant)]
    day = read_date(constant, True)
    if day is None or day != read_date(constant, False):
        raise TypeError
    return _operand(day)
