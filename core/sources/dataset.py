"""The result of validation."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from foldwise.schemas.notice import Notice
from foldwise.schemas.reasons import bilingual
from foldwise.schemas.sources import ColumnType
from foldwise.sources.contract import Breach, Contract
from foldwise.sources.rejections import listing, stacked
from foldwise.sources.source import JoinReport, Table


@dataclass
class Dataset:
    """The accepted rows, typed, and an account of everything else."""

    frame: pd.DataFrame  # indexed by position in the table
    table: Table
    features: list[str]
    identity: list[str]  # a unique id, or else the columns whose content tells rows apart
    types: dict[str, ColumnType]
    contract: Contract
    rejected: pd.DataFrame  # a line for each breach, so one row may have several
    rows_read: int
    left_out: dict[str, Notice]
    profile: pd.DataFrame
    notices: list[Notice]
    duplicates: int

    @property
    def raw(self) -> pd.DataFrame:
        return self.table.frame

    @property
    def digest(self) -> str:
        return self.table.digest

    @property
    def joins(self) -> list[JoinReport]:
        return self.table.joins

    @property
    def rows_set_aside(self) -> int:
        return self.rows_read - len(self.frame)

    @property
    def rejected_in_both_languages(self) -> pd.DataFrame:
        rules = self.rejected["rule"]
        return self.rejected.assign(rule=rules.map({x: bilingual(x) for x in rules.unique()}))

    def set_aside(self, rows: pd.Index, column: str, rule: str) -> Self:
        """Without the rows at these positions of the table, which join the rejected ones."""
        lines = listing(self.table, [Breach([column], rule, self.raw.index.isin(rows))])
        return replace(self, frame=self.frame.drop(rows), rejected=stacked([self.rejected, lines]))
