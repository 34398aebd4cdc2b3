"""The checks that every registered method passes, for every style of model."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support.preparation import STYLES, apply, dense, every_method, fit, mixed_table, plan

from foldwise import steps
from foldwise.schemas.errors import FoldwiseError

CASES = [
    pytest.param(prepare, style, id=f"{name}-{style}")
    for name, prepare in every_method().items()
    for style in (STYLES if name.startswith(("default", "encode")) else ("linear", "boosting"))
]


def unfitted(prepare, style, X, y):
    (option,) = plan(X, y, prepare).options(style)
    return option.steps


@pytest.mark.parametrize(("prepare", "style"), CASES)
def test_shared_checks(prepare, style):
    X, y = mixed_table(120)
    new = mixed_table(12, seed=1)[0]
    new["colour"] = (
        new["colour"]
        .cat.add_categories("silver")
        .cat.reorder_categories(["silver", *new["colour"].cat.categories[::-1]])
    )
    new.loc[0, "colour"] = "silver"
    new.loc[1] = None
    new.loc[2, ["empty", "constant"]] = 7.0
    if prepare.get("impute") == "drop":
        X, new = X.drop(columns="empty"), new.drop(columns="empty")
    before = X.copy(), y.copy(), new.copy()
    originals = unfitted(prepare, style, X, y)
    fitted, rows = fit(originals, X, y)
    batch = dense(apply(fitted, new))

    names = steps.feature_origins(fitted)
    assert batch.shape == (len(new), len(names)) == (len(new), rows.X.shape[1])
    assert names["feature"].is_unique
    assert set(names["column"]) <= set(X.columns)
    assert not np.isinf(batch).any()
    assert style in ("forest", "boosting") or not np.isnan(batch).any()
    assert steps.unseen_levels(fitted, new) == {"colour": 1}
    assert steps.check_prepared(fitted, rows.X).shape == rows.X.shape
    assert all(isinstance(table, pd.DataFrame) for table in steps.learned(fitted).values())

    assert joblib.hash([clone(step) for step in fitted]) == joblib.hash(list(map(clone, originals)))
    np.testing.assert_array_equal(dense(apply(pickle.loads(pickle.dumps(fitted)), new)), batch)

    alone = np.vstack([dense(apply(fitted, new.iloc[[row]])) for row in range(5)])
    np.testing.assert_allclose(alone, batch[:5], atol=1e-12)
    np.testing.assert_allclose(dense(apply(fitted, new.iloc[::-1, ::-1])), batch[::-1], atol=1e-12)

    for now, then in zip((X, y, new), before, strict=True):
        pd.testing.assert_frame_equal(pd.DataFrame(now), pd.DataFrame(then), check_exact=True)


@pytest.mark.parametrize(("prepare", "style"), CASES)
def test_the_order_of_training_rows_does_not_matter(prepare, style):
    X, y = mixed_table(120)
    X = X.drop(columns="empty")
    pipeline = unfitted(prepare, style, X, y)
    order = np.random.default_rng(0).permutation(len(X))
    first, second = fit(pipeline, X, y)[0], fit(pipeline, X.iloc[order], y[order])[0]
    np.testing.assert_allclose(dense(apply(second, X)), dense(apply(first, X)), atol=1e-6)


@pytest.mark.parametrize(("prepare", "style"), CASES)
def test_one_training_row_is_enough(prepare, style):
    X, y = mixed_table(40)
    X = X.drop(columns="empty")
    row = np.flatnonzero(X.notna().all(axis=1))[:1]
    fitted, rows = fit(unfitted(prepare, style, X, y), X.iloc[row], y[row])
    matrix = dense(apply(fitted, X))
    assert matrix.shape == (40, rows.X.shape[1])
    assert style in ("forest", "boosting") or np.isfinite(matrix).all()


@pytest.mark.parametrize(("prepare", "style"), CASES)
def test_a_table_that_is_all_blank_still_gives_features(prepare, style):
    X, y = mixed_table(40)
    blank = X.mask(np.ones(X.shape, bool))
    if prepare.get("impute") == "drop":
        with pytest.raises(FoldwiseError, match="leaves 0 of 40 training rows"):
            fit(unfitted(prepare, style, blank, y), blank, y)
        return
    fitted, rows = fit(unfitted(prepare, style, blank, y), blank, y)
    matrix = dense(apply(fitted, X))
    assert matrix.shape == (40, rows.X.shape[1])
    assert style in ("forest", "boosting") or np.isfinite(matrix).all()
