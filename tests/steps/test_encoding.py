import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from statsmodels.regression.mixed_linear_model import MixedLM
from support.preparation import STYLES, Prepared, apply, dense, plan, typed

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps import feature_origins, unseen_levels
from foldwise.steps.encoding.step import Encode
from foldwise.steps.encoding.target import TargetMean, inner_folds
from foldwise.steps.levels import count_levels

RNG = np.random.default_rng(0)


def column(*labels):
    return pd.DataFrame({"c": pd.Categorical(labels)})


def encoded(X, encode, y=None, **settings):
    return Prepared(X, y, scale="none", encode=encode, **settings)


@pytest.mark.parametrize(("method", "drop"), [("dummy", "first"), ("one_hot", None)])
@pytest.mark.parametrize("n_levels", [4, 100])
def test_indicators_equal_scikit_learns(method, drop, n_levels):
    X = column(*(f"l{level}" for level in RNG.integers(0, n_levels, 1000)))
    expected = OneHotEncoder(drop=drop, sparse_output=False).fit_transform(X)
    np.testing.assert_array_equal(encoded(X, method).train, expected)


def test_the_reference_is_the_first_declared_level_else_the_first_sorted():
    declared = pd.DataFrame({"c": pd.Categorical(["lo", "hi"], ["none", "lo", "hi"], ordered=True)})
    assert Prepared(declared).names == ["c=hi"]
    assert Prepared(column("lo", "hi")).names == ["c=lo"]
    assert Prepared(column("10", "2", "1")).names == ["c=2", "c=10"]


@pytest.mark.parametrize("n_levels", [3, 300])
def test_an_unseen_level_is_the_average_level_not_the_reference(n_levels):
    prepared = encoded(column("0", "1", "1", *map(str, range(n_levels))), "dummy")
    new = column("silver", None, "0")
    np.testing.assert_allclose(prepared(new)[:2], [prepared.train.mean()] * 2)
    assert not prepared(new).iloc[2].any()
    assert unseen_levels(prepared.steps, new) == {"c": 1}


def test_rare_levels_are_pooled_and_new_ones_join_them():
    X = column(*"aaaabbbcd")
    for settings in ({"min_count": 2}, {"max_levels": 2}):
        prepared = encoded(X, settings)
        assert prepared.names == ["c=b", "c=(other)"]
        assert prepared(column(*"abdz")).to_numpy().tolist() == [[0, 0], [1, 0], [0, 1], [0, 1]]
        assert unseen_levels(prepared.steps, column(*"abdz")) == {"c": 1}


def test_ordinal_follows_the_declared_order_or_says_that_it_sorted():
    sizes = ["small", "large", "huge"]
    order = ["small", "medium", "large", "huge"]
    declared = pd.DataFrame({"c": pd.Categorical(sizes, order, ordered=True)})
    assert encoded(declared, "ordinal")(column(*order))["c"].tolist() == [0, 1, 2, 3]
    assert not plan(declared, np.ones(3), {"encode": "ordinal"}).encoding.diagnosis.notices
    assert encoded(column(*sizes), "ordinal").train["c"].tolist() == [2, 1, 0]
    (notice,) = plan(column(*sizes), np.ones(3), {"encode": "ordinal"}).encoding.diagnosis.notices
    assert "sorted order: 'huge', 'large', 'small'" in notice.en


def test_map_uses_the_users_numbers():
    settings = {"method": "map", "values": {"Low": 1, 2: 5, True: 12}}
    X = column("low", "2", "yes", None)
    assert encoded(X, settings).train.to_numpy().tolist() == [[1, 0], [5, 0], [12, 0], [6, 1]]
    np.testing.assert_array_equal(
        encoded(X, settings, style="forest").train["c"], [1, 5, 12, np.nan]
    )
    with pytest.raises(
        FoldwiseError, match=r"columns\.c\.encode\.values gives no number for 'mid'"
    ):
        encoded(column("low", "mid"), settings)


def test_map_takes_a_column_of_negative_numbers():
    settings = {"method": "map", "values": {-2: 0, "-0.5": 1, 1: 9}}
    X = pd.DataFrame({"c": [1, -2, -0.5]})
    prepared = Prepared(X, scale="none", columns={"c": {"encode": settings}})
    assert prepared.train["c"].tolist() == [9, 0, 1]


@pytest.mark.parametrize(("n_rows", "n_levels"), [(500, 5), (30_000, 5), (30_000, 40)])
def test_levels_are_counted_as_pandas_counts_them(n_rows, n_levels):
    values = pd.Categorical.from_codes(RNG.integers(-1, n_levels, n_rows), range(n_levels))
    expected = values.value_counts(dropna=True).to_dict() | {None: values.isna().sum()}
    assert count_levels(values) == expected


@pytest.mark.parametrize(
    ("name", "style", "expected"),
    [
        ("OrdinalEncoder", "linear", [[1], [0.25], [0.25]]),
        ("OrdinalEncoder", "forest", [[1], [np.nan], [np.nan]]),
        ("OneHotEncoder", "linear", [[0, 1, 0], [0, 0, 1], [0, 0, 0]]),
    ],
)
def test_scikit_learns_encoders_take_blanks_and_new_levels(name, style, expected):
    prepared = encoded(column(*"aaab", None), f"sklearn.preprocessing:{name}", style=style)
    np.testing.assert_array_equal(prepared(column("b", None, "new")), expected)


def test_binary_keeps_all_zeros_for_a_new_level():
    bits = encoded(column(*"abcd"), "binary")(column(*"abcdz"))
    assert (bits @ [4, 2, 1]).tolist() == [1, 2, 3, 4, 0]


@pytest.mark.parametrize("buckets", [8, 1024])
def test_hashing_equals_scikit_learns_alone_and_in_a_batch(buckets):
    labels = ["red", "añil", None, "silver"]
    hasher = FeatureHasher(buckets, input_type="string", alternate_sign=False)
    expected = hasher.transform([[label or "(blank)"] for label in labels]).toarray()
    prepared = encoded(column("red", "blue"), {"method": "hashing", "buckets": buckets})
    np.testing.assert_array_equal(prepared(column(*labels)), expected)
    for label, row in zip(labels, expected, strict=True):
        np.testing.assert_array_equal(prepared(column(label)), [row])


def test_leave_one_out_for_a_linear_model():
    prepared = encoded(column("a", "a", "a"), "leave_one_out", np.array([2.0, 4, 9]))
    assert prepared.train.iloc[:, 0].tolist() == pytest.approx([6.5, 5.5, 3])
    assert prepared(column("a")).iloc[0, 0] == pytest.approx(5)


@pytest.mark.parametrize("smoothing", [0.0, 7.0])
@pytest.mark.parametrize(
    ("kind", "n_classes"), [("regression", 0), ("binary", 2), ("multiclass", 4)]
)
def test_target_codes_equal_scikit_learns(kind, n_classes, smoothing):
    X = column(*(f"l{level}" for level in RNG.zipf(1.5, 400) % 30))
    y = RNG.integers(0, n_classes, 400) if n_classes else RNG.normal(50, 3, 400)
    prepared = encoded(X, {"method": "target", "smoothing": smoothing}, y, kind=kind)
    new = column("l1", "l2", "l17", "unseen")
    np.testing.assert_allclose(
        prepared(new), TargetEncoder(smooth=smoothing).fit(X, y).transform(new), atol=1e-12
    )
    part = inner_folds(400) == 3
    others = TargetEncoder(smooth=smoothing).fit(X[~part], y[~part])
    np.testing.assert_allclose(prepared.train[part], others.transform(X[part]), atol=1e-12)


def test_estimated_smoothing_gives_the_mixed_models_level_means():
    rng = np.random.default_rng(0)
    level = np.repeat(np.arange(30), 4)
    y = 10 + rng.normal(size=30)[level] + rng.normal(size=120)
    mixed = MixedLM(y, np.ones(120), level).fit()
    X = column(*map(str, level))
    np.testing.assert_allclose(encoded(X, "target", y)(X).iloc[:, 0], mixed.fittedvalues, atol=1e-3)


def test_a_level_seen_once_is_not_trusted_in_full():
    y = np.append(np.random.default_rng(0).normal(size=100), 3.0)
    prepared = encoded(column(*"abcde" * 20, "once"), "target", y)
    assert prepared(column("once")).iloc[0, 0] < 1


def test_target_codes_honour_weights_and_exposure():
    X, y, size = column(*"aabb"), np.array([1.0, 5, 2, 10]), np.array([3.0, 1, 1, 2])
    step = Encode(TargetMean(smoothing=0))
    step.fit_transform(X, y, sample_weight=size)
    assert step.transform(column(*"ab")).blocks[0].values.ravel() == pytest.approx([2, 22 / 3])
    step.fit_transform(X, y, offset=np.log(size))
    assert step.transform(column(*"ab")).blocks[0].values.ravel() == pytest.approx([6 / 4, 12 / 3])


def test_similarity_is_the_share_of_common_n_grams():
    known, new = ["midwest", "mississippi", "new england"], ["Mid-West", "misisipi", "midwest", "x"]
    counts = CountVectorizer(analyzer="char", ngram_range=(2, 4)).fit_transform(
        f" {text} " for text in new + known
    )
    left, right = counts.toarray()[:4, None], counts.toarray()[None, 4:]
    expected = np.minimum(left, right).sum(2) / np.maximum(left, right).sum(2)
    np.testing.assert_allclose(encoded(column(*known), "similarity")(column(*new)), expected)


def words(count):
    return ["".join(RNG.choice(list("abcdefgh"), 7)) for _ in range(count)]


@pytest.mark.parametrize("style", STYLES)
def test_many_levels_never_explode_and_only_dirty_ones_get_n_grams(style):
    X = typed(
        pd.DataFrame(
            {"zip": [f"Z{n:05}" for n in range(3000)], "town": words(300) * 10, "job": words(3000)}
        )
    )
    origins = feature_origins(Prepared(X, style=style).steps)
    widths = origins["column"].value_counts()
    assert widths["zip"] == widths["town"] <= 2
    assert 100 <= widths["job"] <= 101


def test_wide_output_stays_sparse_and_numbers_in_it_are_scaled():
    X = column(*words(600)).assign(a=np.arange(600.0))
    prepared = Prepared(X, encode="dummy")
    assert sparse.issparse(prepared.rows.X)
    assert prepared.rows.X.nnz == 599 + 600
    assert sparse.issparse(apply(prepared.steps, X[:1]))
    assert prepared.train["a"].std(ddof=0) == pytest.approx(1)


def test_each_style_gets_what_suits_it():
    X = column(*"xyzxyz").assign(a=[10, 20, np.nan, 40, 50, 60])
    assert Prepared(X).names == ["c=y", "c=z", "a", "a:missing"]
    assert Prepared(X, style="distance").names == ["c=x", "c=y", "c=z", "a", "a:missing"]
    np.testing.assert_array_equal(Prepared(X, style="forest").train["a"], X["a"])
    boosting = Prepared(X, style="boosting")
    assert list(map(str, boosting.rows.X.dtypes)) == ["category", "float64"]
    np.testing.assert_array_equal(
        dense(apply(boosting.steps, column("z", "new").assign(a=1.0)))[:, 0], [2, np.nan]
    )
