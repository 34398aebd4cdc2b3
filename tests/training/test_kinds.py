import numpy as np
import pandas as pd
import pytest
from support.library import split_of

from foldwise.schemas.errors import FoldwiseError

RANDOM = np.random.default_rng(0)


def target(values, columns=None, **spec):
    y = pd.Series(np.resize(np.array(values, dtype=object), 300)).infer_objects()
    table = pd.DataFrame({"x": np.random.default_rng(1).normal(size=300), "y": y})
    return split_of(table, {"column": "y", **spec}, columns=columns or {}).target


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RANDOM.normal(size=300), "regression"),
        (RANDOM.integers(90_000, 400_000, 300), "regression"),
        (RANDOM.negative_binomial(1, 0.2, 300), "count"),
        (RANDOM.binomial(6, 0.5, 300) + 1, "ordinal"),
        (range(10), "multiclass"),
        ([0, 1], "binary"),
        (["sí", "no"], "binary"),
        (["a", "b", "c"], "multiclass"),
    ],
)
def test_the_kind_is_inferred(values, kind):
    assert target(values).kind == kind


@pytest.mark.parametrize(
    ("values", "spec", "positive"),
    [
        (["good", "good", "bad"], {}, "bad"),
        (["yes", "yes", "no"], {}, "yes"),
        ([1, 1, -1], {}, 1),
        (["good", "good", "bad"], {"positive": "Good"}, "good"),
        ([True, False], {"positive": False}, False),
    ],
)
def test_the_positive_class(values, spec, positive):
    found = target(values, **spec)
    assert found.classes[found.positive] == positive


def test_order_is_stated_or_numeric_and_never_alphabetical():
    order = ["low", "mid", "high"]
    assert list(target(order, order=order).classes) == order
    assert list(target(order, {"y": {"levels": order}}, kind="ordinal").classes) == order
    assert target([10, 2, 1], kind="ordinal").classes == (1, 2, 10)
    assert target([1, 2, 4], order=[1, 2, 3, 4]).classes == (1, 2, 3, 4)
    with pytest.raises(FoldwiseError, match="no known order"):
        target(order, kind="ordinal")


@pytest.mark.parametrize(
    ("values", "spec", "message"),
    [
        (["a"], {}, "only one value"),
        (["a", "b", "c"], {"kind": "binary"}, "has 3"),
        (["a", "b", "c"], {"order": ["a", "b"]}, "lacks 'c'"),
        (["cat", "dog"], {"positive": "dgo"}, "Did you mean 'dog'"),
        ([-1, 2, 5], {"kind": "count"}, "holds -1"),
        ([0.5, 2, 5], {"positive": 2}, "is for binary targets"),
        (RANDOM.normal(size=300), {"kind": "multiclass"}, "too many"),
    ],
)
def test_a_target_that_cannot_work_is_refused(values, spec, message):
    with pytest.raises(FoldwiseError, match=message):
        target(values, **spec)
