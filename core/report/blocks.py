"""The few shapes that the page is made of. Their strings are text; the template escapes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from markupsafe import Markup

from foldwise.evaluation.evaluate import Evaluation
from foldwise.evaluation.explain import Explanation
from foldwise.evaluation.study import Study
from foldwise.report.wording import Voice, whole
from foldwise.schemas.notice import Notice

_MOST_ROWS = 100


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Notes:
    items: list[tuple[str, bool]]  # the text, and whether it is serious


@dataclass(frozen=True)
class Shaded:
    """A table cell on a tint."""

    text: str
    strength: float


@dataclass(frozen=True)
class Table:
    """`align` has a letter for each column: `t` for text, `n` for a number, `q` for an aside."""

    head: Sequence[str]
    rows: Sequence[Sequence[str | Shaded]]
    align: str
    folded: str = ""  # the title under which it starts closed
    marked: Sequence[int] = ()
    caption: str = ""


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    svg: Markup
    caption: str = ""


@dataclass(frozen=True)
class Gallery:
    charts: list[Chart]
    wide: bool = False  # two to a row, not three


Block = Heading | Paragraph | Notes | Table | Gallery


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """What the page is about, and the language it is told in."""

    study: Study
    evaluation: Evaluation
    explanation: Explanation
    say: Voice

    def notes(self, notices: Iterable[Notice]) -> Notes:
        return Notes([(self.say.notice(each), each.serious) for each in dict.fromkeys(notices)])

    def table(self, frame: pd.DataFrame, folded: str = "", **options: Any) -> Table:
        """Any table as it is, cut to a length that can be read."""
        shown = frame.head(_MOST_ROWS)
        rows = [[self.say.cell(value) for value in row] for row in shown.to_numpy(object)]
        align = "".join("n" if dtype.kind in "iuf" else "t" for dtype in frame.dtypes)
        head = [self.say.heading(str(name)) for name in frame.columns]
        caption = self.first_of(len(shown), len(frame))
        return Table(head, rows, align, folded, caption=caption, **options)

    def first_of(self, shown: int, total: int) -> str:
        if shown >= total:
            return ""
        return self.say(
            f"The first {shown} of {whole(total)}.", f"Las primeras {shown} de {whole(total)}."
        )
