from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.miscmodels.ordinal_model import OrderedModel
from support.library import split_of
from support.outcomes import KINDS, ORDER, SLOPES, dummies, outcomes, target_of

from foldwise.evaluation.effects import remarks
from foldwise.evaluation.effects.covariance import newey_west_lags
from foldwise.evaluation.effects.inference import plain_model
from foldwise.evaluation.effects.likelihoods import Logit
from foldwise.evaluation.effects.terms import Design
from foldwise.rows import Rows
from foldwise.schemas.errors import FoldwiseError

seeds = st.integers(0, 10_000)
few = settings(max_examples=5)


def plain(frame, target, split=None, **keys):
    target = target_of(target) if target in KINDS else target
    return plain_model(split_of(frame, target, split={"test": 0, **(split or {})}, **keys))


def effects_of(*arguments, **keys):
    return plain(*arguments, **keys).effects.set_index("term")


def design(frame):
    return sm.add_constant(dummies(frame))


def assert_agrees(effects, peer, error_factor=1.0):
    assert list(effects["estimate"]) == pytest.approx(
        np.ravel(peer.params, "F"), rel=1e-6, abs=1e-9
    )
    assert list(effects["std_error"]) == pytest.approx(
        error_factor * np.ravel(peer.bse, "F"), rel=1e-5
    )


@few
@given(seeds)
@pytest.mark.parametrize("kind", ["regression", "binary", "multiclass", "count"])
def test_effects_equal_statsmodels(kind, seed):
    frame = outcomes(kind, seed)
    y = frame["y"] if kind in ("regression", "count") else pd.factorize(frame["y"], sort=True)[0]
    if kind == "count":
        y = frame["y"] = np.random.default_rng(seed).binomial(4, 1 / (1 + np.exp(-frame["x"])))
    peers = {
        "regression": sm.OLS,
        "binary": sm.Logit,
        "multiclass": sm.MNLogit,
        "count": sm.Poisson,
    }
    peer = peers[kind](y, design(frame)).fit(**({} if kind == "regression" else {"disp": 0}))
    effects = effects_of(frame, kind)
    assert_agrees(effects, peer)
    assert list(effects["p_value"]) == pytest.approx(np.ravel(peer.pvalues, "F"), rel=1e-3)
    assert effects[["low", "high"]].to_numpy() == pytest.approx(
        np.asarray(peer.conf_int()), abs=1e-4
    )
    ratios = np.nan if kind == "regression" else np.exp(effects["estimate"])
    np.testing.assert_allclose(effects["ratio"], ratios)


@few
@given(seeds)
def test_ordinal_effects_equal_statsmodels(seed):
    frame = outcomes("ordinal", seed).assign(z=lambda rows: (rows["z"] - 1000) / 100)
    model = OrderedModel(frame["y"].map(ORDER.index), dummies(frame), distr="logit")
    peer = model.fit(method="newton", disp=0)
    effects = effects_of(frame, "ordinal")
    cuts = model.transform_threshold_params(peer.params)[1:-1]
    assert list(effects["estimate"]) == pytest.approx([*cuts, *peer.params[:5]], abs=1e-5)
    assert list(effects["std_error"][2:]) == pytest.approx(list(peer.bse[:5]), rel=1e-3)


def test_weights_give_robust_errors_whatever_their_unit():
    frame = outcomes("regression").assign(w=np.random.default_rng(1).uniform(100, 900, 300))
    peer = sm.WLS(frame["y"], design(frame), frame["w"]).fit(cov_type="HC1")
    assert_agrees(effects_of(frame, "regression", weight="w"), peer)


def test_weighted_logistic_errors_are_the_sandwich():
    frame = outcomes("binary").assign(w=np.random.default_rng(1).uniform(1, 9, 300))
    model = sm.GLM(
        frame["y"] == "yes", design(frame), sm.families.Binomial(), var_weights=frame["w"]
    )
    assert_agrees(
        effects_of(frame, "binary", weight="w"), model.fit(cov_type="HC0"), np.sqrt(300 / 294)
    )


@pytest.mark.parametrize("kind", ["regression", "binary"])
def test_groups_give_clustered_errors(kind):
    frame = outcomes(kind).assign(site=np.arange(300) % 25)
    keys = {"cov_type": "cluster", "cov_kwds": {"groups": frame["site"]}, "use_t": True}
    if kind == "regression":
        peer = sm.OLS(frame["y"], design(frame)).fit(**keys)
    else:
        peer = sm.Logit(frame["y"] == "yes", design(frame)).fit(disp=0, **keys)
    effects = effects_of(frame, kind, split={"group": "site"})
    assert_agrees(effects, peer)
    assert list(effects["p_value"]) == pytest.approx(list(peer.pvalues), rel=1e-3)


def test_time_order_gives_newey_west_errors():
    frame = outcomes("regression").assign(day=pd.date_range("2020-01-01", periods=300))
    keys = {"maxlags": newey_west_lags(300), "use_correction": True}
    peer = sm.OLS(frame["y"], design(frame)).fit(cov_type="HAC", cov_kwds=keys)
    shuffled = frame.sample(frac=1, random_state=0)
    assert_agrees(effects_of(shuffled, "regression", split={"time": "day"}, exclude=["day"]), peer)


def test_a_panel_gets_driscoll_kraay_errors():
    frame = outcomes("regression").assign(month=np.arange(300) // 10)
    keys = {"time": frame["month"].to_numpy(), "maxlags": newey_west_lags(30)}
    peer = sm.OLS(frame["y"], design(frame)).fit(cov_type="hac-groupsum", cov_kwds=keys)
    effects = effects_of(frame, "regression", split={"time": "month"}, exclude=["month"])
    assert_agrees(effects, peer)


@pytest.mark.parametrize(("times", "rows_each"), [(120, 1), (30, 100)])
def test_intervals_cover_under_shocks_that_last_or_are_shared(times, rows_each):
    rng, month = np.random.default_rng(0), np.arange(times).repeat(rows_each)

    def shocks():
        return np.convolve(rng.normal(size=times + 1), [0.7, 0.7], "valid")[month]

    def table():
        x = shocks() + rng.normal(0, 0.5, len(month))
        return pd.DataFrame({"x": x, "month": month, "y": x + shocks() + rng.normal(size=len(x))})

    split = split_of(table(), "y", split={"test": 0, "time": "month"}, exclude=["month"])
    trains = (Rows(frame[["x"]], frame["y"].to_numpy()) for frame in (table() for _ in range(200)))
    slopes = pd.DataFrame(
        [plain_model(replace(split, train=each)).effects.loc[1] for each in trains]
    )
    assert ((slopes["low"] < 1) & (slopes["high"] > 1)).mean() == pytest.approx(0.95, abs=0.035)


def test_overdispersed_counts_with_exposure_get_robust_errors():
    rng = np.random.default_rng(0)
    frame = outcomes("count").assign(years=rng.uniform(1, 20, 300))
    frame["y"] = rng.poisson(frame["years"] * np.exp(frame["x"] / 2) * rng.gamma(1, size=300))
    model = sm.GLM(frame["y"], design(frame), sm.families.Poisson(), exposure=frame["years"])
    found = plain(frame, {**target_of("count"), "exposure": "years"})
    assert_agrees(found.effects, model.fit(cov_type="HC0"), np.sqrt(300 / 294))
    assert "times as much as Poisson" in found.notices[1].en


def test_effects_speak_of_the_positive_class():
    frame = outcomes("binary")
    of_no = effects_of(frame, {"column": "y", "positive": "no"})["estimate"]
    assert list(of_no) == pytest.approx(list(-effects_of(frame, "binary")["estimate"]))


def test_test_rows_take_no_part():
    frame = outcomes("regression")
    split = split_of(frame, "y")
    train = frame.iloc[split.train.ids]
    assert_agrees(plain_model(split).effects, sm.OLS(train["y"], design(train)).fit())


def test_terms_keep_the_users_words_and_units():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 2000, 200)
    frame = pd.DataFrame(
        {
            "member": rng.choice(["sí", "no"], 200),
            "flag": rng.integers(0, 2, 200),
            "code": rng.choice([2, 10, 30], 200),
            "joined": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    frame["y"] = 3 * (frame["member"] == "sí") + 2 * days / 365.25 + rng.normal(0, 1e-3, 200)
    effects = effects_of(frame, "y", columns={"code": {"type": "category"}})
    assert list(effects.index) == ["intercept", "member=sí", "flag", "code=10", "code=30", "joined"]
    assert list(effects["estimate"][1:]) == pytest.approx([3, 0, 0, 0, 2], abs=1e-3)


def test_a_collinear_term_says_so_and_leaves_the_rest_as_they_were():
    frame = outcomes("regression")
    effects = effects_of(frame.assign(total=frame["x"] + frame["z"] / 3), "regression")
    assert effects.loc["total", "note"] == remarks.COLLINEAR
    assert effects.loc["total", ["estimate", "std_error", "p_value"]].isna().all()
    assert_agrees(effects.drop("total"), sm.OLS(frame["y"], design(frame)).fit())


@pytest.mark.parametrize(("kind", "value"), [("binary", "no"), ("count", 0), ("ordinal", "high")])
def test_a_separated_level_says_so_and_the_rest_are_fitted_without_it(kind, value):
    frame = outcomes(kind)
    frame.loc[:4, ["group", "y"]] = ["rare", value]
    effects = effects_of(frame, kind)
    assert effects["note"].dropna().to_dict() == {"group=rare": remarks.SEPARATION}
    assert np.isnan(effects.loc["group=rare", "estimate"])
    without = effects_of(frame[5:], kind)["estimate"]
    assert effects["estimate"].dropna().to_dict() == pytest.approx(without.to_dict(), abs=1e-5)


def test_complete_separation_gives_no_estimate():
    frame = outcomes("binary").assign(y=lambda rows: np.where(rows["x"] > 0.1, "yes", "no"))
    assert set(effects_of(frame, "binary")["note"]) == {remarks.SEPARATION}


def test_the_information_of_near_certain_classes_keeps_its_digits():
    rows = Design(np.ones((1, 1)), np.array([1]), np.ones(1), None)
    # The second class is e^40 times as likely as the third, and e^80 times the first.
    information = Logit().information(np.array([80.0, 40.0]), rows)
    np.testing.assert_allclose(information, np.exp(-40) * np.array([[1, -1], [-1, 1]]))


def test_a_rare_outcome_with_a_strong_effect_is_not_taken_for_separation():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame({"x": x, "y": (8 * x - 24 + rng.logistic(size=len(x)) > 0) * 1})
    peer = sm.Logit(frame["y"], sm.add_constant(x)).fit(disp=0)
    assert_agrees(effects_of(frame, "y"), peer)


def test_more_columns_than_rows_gives_a_reason_for_each():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 31))).add_prefix("c")
    effects = effects_of(frame, "c0")
    assert len(effects) == 31
    assert set(effects["note"]) == {remarks.MANY_TERMS}
    assert effects_of(frame, "c0", effects={"features": ["c1", "c2"]})["estimate"].notna().all()


def test_a_column_with_many_levels_is_taken_only_when_named():
    frame = outcomes("regression", n=800).assign(town=[f"t{i % 80}" for i in range(800)])
    assert effects_of(frame, "y").loc["town", "note"] == remarks.MANY_LEVELS
    assert len(effects_of(frame, "y", effects={"features": ["town"]})) == 80


def test_a_mistyped_column_is_refused():
    with pytest.raises(FoldwiseError, match="Did you mean 'noise'"):
        plain(outcomes("regression"), "y", effects={"features": ["nois"]})


def test_a_few_blanks_give_complete_cases_and_state_n():
    frame = outcomes("regression")
    frame.loc[:9, "x"], frame.loc[10:14, "group"] = np.nan, None
    found = plain(frame, "y")
    assert_agrees(found.effects, sm.OLS(frame["y"][15:], design(frame[15:])).fit())
    assert "n = 285 complete cases" in found.notices[0].en


def blanked_by_outcome(frame, seed):
    """Missing at random given the target, under which complete cases are biased."""
    rng = np.random.default_rng(seed + 1_000_000)
    is_high = (
        frame["y"] > 0 if frame["y"].dtype.kind in "if" else frame["y"].isin(["yes", "q", "high"])
    )
    chance = np.where(is_high == (frame["z"] < 1000), 0.55, 0.05)
    x, group = (frame[name].mask(rng.random(len(frame)) < chance) for name in ("x", "group"))
    return frame.assign(x=x, group=group)


def simulate(kind, frames, **keys):
    """The known slopes' rows from many tables; only the first is read in the ordinary way."""
    split = split_of(frames[0], target_of(kind), split={"test": 0}, **keys)
    tables = []
    for frame in frames:
        classes = split.target.classes
        y = frame["y"].map(classes.index).to_numpy() if classes else frame["y"].to_numpy(float)
        train = Rows(frame.drop(columns="y").astype({"group": "category"}), y)
        tables.append(plain_model(replace(split, train=train)).effects)
    stacked = pd.concat(tables).query("term in @SLOPES")
    return stacked[stacked["class"] == "q"] if "class" in stacked else stacked


def coverage(slopes):
    return slopes["term"].map(SLOPES).between(slopes["low"], slopes["high"]).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_as_stated(kind):
    slopes = simulate(kind, [outcomes(kind, seed) for seed in range(250)])
    assert coverage(slopes) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_multiple_imputation_covers_where_complete_cases_do_not(kind):
    frames = [blanked_by_outcome(outcomes(kind, seed, n=500), seed) for seed in range(60)]
    imputed = simulate(kind, frames, effects={"imputations": 5})
    assert coverage(imputed) == pytest.approx(0.95, abs=0.035)
    errors = (imputed["estimate"] - imputed["term"].map(SLOPES)).groupby(imputed["term"])
    assert (errors.mean().abs() < 3 * errors.sem()).all()
    assert coverage(simulate(kind, frames[:20], effects={"missing": "complete"})) < 0.8


def test_a_level_within_one_group_gets_no_clustered_error():
    frame = outcomes("regression").assign(site=np.arange(300) % 10)
    frame.loc[frame["site"] == 3, "group"] = "d"
    found = plain(frame, "y", split={"group": "site"})
    effects = found.effects.set_index("term")
    assert effects["note"].dropna().to_dict() == {"group=d": remarks.NO_ERROR}
    assert list(effects.index[effects["p_value"].isna()]) == ["group=d"]
    assert "only 10 groups" in found.notices[-1].en
