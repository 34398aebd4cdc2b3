import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn.model_selection import TimeSeriesSplit

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.split import SplitSpec
from foldwise.search.splits import describe, make_folds, row_keys, split_rows
from foldwise.target import Target

NUMBER = Target("y", "regression")
CLASSES = Target("y", "multiclass", classes=("a", "b", "c"))
SCHEMES = [
    {},
    {"stratify": False},
    {"repeats": 2},
    {"validation": 0.3, "repeats": 2},
    {"folds": "loo", "group": "shop"},
    {"group": "shop"},
    {"time": "day", "gap": 2},
    {"time": "day", "validation": 0.25},
    {"time": "day", "group": "shop", "folds": 3},
]


def panel(rows=300, seed=0):
    random = np.random.default_rng(seed)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(60, size=rows), "D")
    shop = pd.Categorical(random.integers(20, size=rows).astype(str))
    y = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return pd.DataFrame({"id": np.arange(rows), "day": day, "shop": shop, "y": y})


def parts(frame, target=CLASSES, **settings):
    """The test split, then each fold, as pairs of frames."""
    spec, y, keys = SplitSpec(**settings), frame["y"].to_numpy(), row_keys(frame)
    train, test = split_rows(frame, y, target, spec, keys)
    inner = frame.iloc[train]
    folds = make_folds(inner, y[train], target, spec, keys[train])
    return [(inner, frame.iloc[test])] + [(inner.iloc[a], inner.iloc[b]) for a, b in folds]


@given(st.sampled_from(SCHEMES), st.integers(0, 1000))
def test_sides_are_apart_and_ignore_the_order_of_rows_and_columns(scheme, seed):
    frame = panel(seed=seed)
    shuffled = frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
    pairs = (parts(table, seed=seed, **scheme) for table in (frame, shuffled))
    for (train, held), (other_train, other_held) in zip(*pairs, strict=True):
        assert (list(train.id), list(held.id)) == (list(other_train.id), list(other_held.id))
        assert len(held)
        assert not set(train.id) & set(held.id)
        if "group" in scheme:
            assert not set(train.shop) & set(held.shop)
        if "time" in scheme:
            assert (held.day.min() - train.day.max()).days > scheme.get("gap", 0)


@pytest.mark.parametrize("scheme", [{}, {"repeats": 3}, {"group": "shop"}, {"folds": "loo"}])
def test_each_training_row_is_held_out_once_per_repeat(scheme):
    (train, test), *folds = parts(panel(), **scheme)
    counts = pd.concat(held for _, held in folds).id.value_counts()
    assert len(train) + len(test) == 300
    assert counts.to_dict() == dict.fromkeys(train.id, scheme.get("repeats", 1))
    assert len({tuple(held.id) for _, held in folds}) == len(folds)


def test_classes_keep_their_shares():
    frame = panel()
    (_, test), *folds = parts(frame)
    assert len(test) == 60
    assert (np.abs(np.bincount(test.y) - 0.2 * np.bincount(frame.y)) <= 1).all()
    assert np.ptp([np.bincount(held.y) for _, held in folds], axis=0).max() <= 1


@pytest.mark.parametrize("rare", [2, 3])
def test_a_tiny_class_is_in_the_training_rows_of_every_fold(rare):
    frame = panel(80 + rare).assign(y=[0] * 40 + [1] * 40 + [2] * rare)
    assert all(set(train.y) == {0, 1, 2} for train, _ in parts(frame))


def test_many_tiny_classes_do_not_push_a_large_one_into_the_test_rows():
    frame = panel(240).assign(y=[0] * 40 + 2 * list(range(1, 101)))
    _, test = parts(frame, Target("y", "multiclass", classes=tuple(range(101))))[0]
    assert set(test.y) == {0}
    assert len(test) in (8, 9)


def test_rows_mostly_keep_their_side_as_the_table_grows_and_the_seed_changes_them():
    frame = panel(2000)
    before, after, reseeded = (
        set(parts(frame[:rows], seed=seed)[0][1].id)
        for rows, seed in [(1500, 0), (2000, 0), (1500, 1)]
    )
    assert len(before & after) > 0.9 * len(before)
    assert len(before & reseeded) < 0.3 * len(before)


def test_keys_tell_equal_rows_apart_and_follow_an_id():
    frame = pd.DataFrame({"id": list("abcc"), "x": [1.0, 1.0, 1.0, 1.0]})
    assert len(set(row_keys(frame[["x"]]))) == len(set(row_keys(frame, "id"))) == 4
    assert (row_keys(frame, "id")[:2] == row_keys(frame.assign(x=2.0), "id")[:2]).all()


def test_time_folds_are_those_of_scikit_learn():
    _, *folds = parts(panel(53), NUMBER, test=0, time="id", gap=3)
    expected = TimeSeriesSplit(5, gap=3).split(range(53))
    assert [(list(a.id), list(b.id)) for a, b in folds] == [(list(a), list(b)) for a, b in expected]


@pytest.mark.parametrize("settings", [{"test": 0}, {"test_source": "later.csv"}])
def test_all_rows_train_when_no_share_is_kept(settings):
    assert tuple(map(len, parts(panel(), **settings)[0])) == (300, 0)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (4, {}, "at least 5 training rows"),
        (300, {"group": "y"}, "groups in 'y'"),
        (300, {"time": "shop"}, "neither dates nor numbers"),
        (300, {"time": "day", "gap": 20}, "too few"),
        (300, {"time": "day", "gap": 99}, "no rows to train on"),
    ],
)
def test_a_scheme_that_the_data_cannot_bear_is_refused(rows, settings, message):
    with pytest.raises(FoldwiseError, match=message):
        parts(panel(rows), NUMBER, **settings)


@pytest.mark.parametrize(
    "settings", [{"folds": 1}, {"test": 1}, {"gap": 1}, {"folds": "loo", "time": "t"}]
)
def test_contradictory_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        SplitSpec(**settings)


def test_the_scheme_is_described():
    notice = describe(SplitSpec(folds=10, repeats=2, group="shop"))
    assert notice.en == "10-fold cross-validation, drawn 2 times, keeping each 'shop' on one side."
