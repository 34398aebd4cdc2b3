import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics as sk
from support.library import study_of
from support.outcomes import outcomes, target_of

from foldwise.evaluation.evaluate import evaluate
from foldwise.evaluation.metrics import metric_named
from foldwise.evaluation.sample import Sample
from foldwise.evaluation.slices import slice_table
from foldwise.target import Target


def evaluated(frame, target="y", **keys):
    study = study_of(frame, target, **{"models": "linear", **keys})
    return study, evaluate(study)


def test_metrics_and_bounds_are_those_of_the_stored_model_with_weights():
    frame = outcomes("regression", n=1500).assign(w=np.random.default_rng(0).uniform(1, 9, 1500))
    study, found = evaluated(frame, weight="w")
    rows = frame.iloc[found.predictions["row"] - 1]
    scored = study.predictor.predict(rows)
    columns = ["prediction", "lower", "upper"]
    np.testing.assert_allclose(found.predictions[columns], scored[columns])
    rmse = sk.root_mean_squared_error(rows["y"], scored["prediction"], sample_weight=rows["w"])
    covered = np.average(rows["y"].between(scored["lower"], scored["upper"]), weights=rows["w"])
    assert (found.test["rmse"], found.test["coverage"]) == pytest.approx((rmse, covered))
    assert covered == pytest.approx(0.9, abs=0.05)
    low, high = found.intervals["rmse"]
    assert low < rmse < high < found.baseline["rmse"]
    assert not found.notices


def test_class_metrics_use_the_tuned_threshold_and_the_users_labels():
    costs = {"false_negative": 5}
    study, found = evaluated(outcomes("binary", n=1000), target_of("binary"), costs=costs)
    actual, predicted = found.predictions["actual"], found.predictions["prediction"]
    assert study.decision.threshold < 0.3
    assert (
        (found.predictions["probability_yes"] >= study.decision.threshold) == (predicted == "yes")
    ).all()
    matrix = sk.confusion_matrix(actual, predicted)
    assert found.test["cost"] == pytest.approx((matrix[0, 1] + 5 * matrix[1, 0]) / matrix.sum())
    assert list(found.tables["confusion"]["rows"]) == list(matrix[matrix > 0])
    peer = np.transpose(sk.precision_recall_fscore_support(actual, predicted, average=None))
    np.testing.assert_allclose(found.tables["classes"][["precision", "recall", "f1", "rows"]], peer)
    assert found.baseline["recall"] == 1  # the cheapest constant, not the commonest class


def test_a_class_absent_from_folds_and_test_rows_never_scores_zero():
    frame = outcomes("multiclass").query("y != 'r'").reset_index(drop=True)
    frame.loc[:1, "y"] = "r"
    study, found = evaluated(frame, models="logistic", metric="roc_auc")
    assert all(0.4 < score < 1 for score in study.selection.best.fold_scores)
    actual = found.predictions["actual"]
    assert set(actual) == {"p", "q"}
    areas = [sk.roc_auc_score(actual == c, found.predictions[f"probability_{c}"]) for c in "pq"]
    assert found.test["roc_auc"] == pytest.approx(np.mean(areas))
    assert found.tables["classes"].loc[2, ["recall", "f1"]].isna().all()
    assert any("No test row has the class 'r'" in notice.en for notice in found.notices)


def test_a_model_of_noise_is_named_as_such():
    _, found = evaluated(outcomes("regression"), features=["noise"])
    assert any(notice.serious and "constant prediction" in notice.en for notice in found.notices)


def test_test_rows_unlike_the_training_rows_raise_warnings():
    frame = outcomes("regression", n=600).assign(day=pd.date_range("2020-01-01", periods=600))
    frame.loc[480:, "y"] += np.random.default_rng(1).normal(0, 3, 120)
    _, found = evaluated(frame, split={"time": "day"}, exclude=["day"])
    text = " ".join(notice.en for notice in found.notices)
    assert "worse than in validation" in text
    assert "short of the 90% intended" in text


def test_a_perfect_accuracy_has_the_exact_interval():
    frame = outcomes("binary").assign(x=lambda rows: rows["x"] + 20 * (rows["y"] == "yes"))
    _, found = evaluated(frame)
    rows = len(found.predictions)
    assert found.intervals["accuracy"] == pytest.approx(
        tuple(binomtest(rows, rows).proportion_ci())
    )


@pytest.mark.parametrize("key", ["time", "group"])
def test_a_test_source_may_come_in_any_order_or_without_its_groups(tmp_path, key):
    frame = outcomes("regression", n=600).assign(unit=np.arange(600))
    later = frame[300:].assign(y=frame["y"] + np.sin(frame["unit"] / 30))

    def interval(rows):
        rows.to_csv(tmp_path / "test.csv", index=False)
        split = {key: "unit", "test_source": {"path": str(tmp_path / "test.csv")}}
        return evaluated(frame[:300], split=split, features=["x", "z"])[1].intervals["rmse"]

    other = later.sample(frac=1, random_state=0) if key == "time" else later.drop(columns="unit")
    assert interval(other) == pytest.approx(interval(later))


def test_a_forecast_is_compared_with_the_last_value():
    y = np.random.default_rng(0).normal(size=300).cumsum()
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=300), "y": y})
    _, found = evaluated(frame, split={"time": "day"}, columns={"y": {"lags": [1, 2]}})
    rows = found.predictions["row"] - 1
    assert found.last_value["mae"] == pytest.approx(np.abs(y[rows] - y[rows - 1]).mean())


def test_without_test_rows_there_are_no_test_metrics():
    _, found = evaluated(outcomes("binary"), split={"test": 0, "repeats": 2}, slices="group")
    assert (found.test, len(found.predictions)) == ({}, 0)
    assert found.tables["confusion"]["rows"].sum() == found.tables["slices"]["rows"].sum() == 300


def test_slices_need_not_be_features():
    frame = outcomes("regression")
    _, found = evaluated(frame, slices="group", exclude="group")
    scored = found.predictions
    errors = (scored["actual"] - scored["prediction"]).abs()
    expected = errors.groupby(frame["group"].to_numpy()[scored["row"] - 1]).mean()
    assert found.tables["slices"].set_index("value")["mae"].to_dict() == pytest.approx(
        expected.to_dict()
    )


def test_slices_of_a_boolean_keep_the_users_words():
    frame = outcomes("regression").assign(socio=["sí", "no", None] * 100)
    _, found = evaluated(frame, slices="socio", exclude="socio")
    assert list(found.tables["slices"]["value"]) == ["no", "sí", "(blank)"]


@pytest.mark.parametrize(
    ("values", "slices"),
    [
        (np.r_[1:101.0], {"1 – 25": 25, "26 – 50": 25, "51 – 75": 25, "76 – 100": 25}),
        (np.r_[[2.0] * 60, [10.0] * 39, np.nan], {"2": 60, "10": 39, "(blank)": 1}),
        (np.r_[[0] * 80, 1:20.0, np.nan], {"0": 80, "1 – 19": 19, "(blank)": 1}),
        (np.full(100, np.nan), {"(blank)": 100}),
        (pd.to_datetime(["2020-01-31", "2021-01-31"] * 50), {"2020-01-31": 50, "2021-01-31": 50}),
    ],
)
def test_slices_account_for_every_row(values, slices):
    mae = metric_named("mae", Target("y", "regression"))
    table = slice_table(Sample(np.ones(100), np.zeros(100)), pd.Series(values, name="c"), [mae])
    assert list(zip(table["value"], table["rows"], strict=True)) == list(slices.items())


def test_rare_slices_are_pooled_and_an_undefined_one_has_its_reason():
    r2 = metric_named("r2", Target("y", "regression"))
    column = pd.Series([f"level {i}" for i in range(100)], name="c")
    table = slice_table(Sample(np.arange(100.0), np.zeros(100)), column, [r2])
    assert list(table.iloc[-1][["value", "rows"]]) == ["(other)", 40]
    assert "constant" in table["note"][0].en
