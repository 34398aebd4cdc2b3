"""Where the data is, how it is joined, and what its columns must hold."""

from pathlib import Path
from typing import Literal

from foldwise.schemas.section import Label, Many, Section

ColumnType = Literal[
    "number", "category", "boolean", "date", "text", "image", "audio", "video", "id"
]


class SourceSpec(Section):
    path: str | None = None
    url: str | None = None
    query: str | None = None

    def anchored(self, folder: Path) -> "SourceSpec":
        """This source with its relative paths taken from `folder`."""
        if self.path is None or "://" in self.path:
            return self
        return self.model_copy(update={"path": str(folder / self.path)})


class JoinSpec(Section):
    source: str
    keys: Many[str]


class ColumnRules(Section):
    type: ColumnType | None = None
    levels: list[Label] | None = None


class ContractSpec(Section):
    """What happens to rows that break the contract."""
