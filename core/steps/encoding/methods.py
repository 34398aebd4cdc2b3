"""The category encoders by name, and the encoders of other column types."""

from collections.abc import Callable
from typing import Any

from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType
from foldwise.steps.encoding.codes import Codes, Native
from foldwise.steps.encoding.defaults import NativeAndTarget
from foldwise.steps.encoding.hashing import Hashing
from foldwise.steps.encoding.indicators import Binary, Dummy, OneHot
from foldwise.steps.encoding.numbered import Map, Ordinal
from foldwise.steps.encoding.similarity import Similarity
from foldwise.steps.encoding.target import LeaveOneOut, TargetMean
from foldwise.steps.preparation import Style
from foldwise.steps.registry import Registry

ENCODERS = Registry(
    "encoding method",
    dummy=Dummy,
    one_hot=OneHot,
    ordinal=Ordinal,
    map=Map,
    binary=Binary,
    hashing=Hashing,
    leave_one_out=LeaveOneOut,
    target=TargetMean,
    similarity=Similarity,
    native=Native,
    native_target=NativeAndTarget,
    codes=Codes,
)

Choices = Callable[[str, Style, Recipe], list[tuple[dict[str, Any], Any]]]

COLUMN_ENCODERS: dict[ColumnType, Choices] = {}


def register_encoder(column_type: ColumnType, choices: Choices) -> None:
    """Have columns of this type encoded by the transformers that `choices` offers.

    `choices(column, style, recipe)` returns the alternatives to search, each as (searched
    settings, unfitted transformer). A transformer takes a Series and returns an array or a
    sparse matrix, which is used as it is: neither filled nor scaled.
    """
    COLUMN_ENCODERS[column_type] = choices
