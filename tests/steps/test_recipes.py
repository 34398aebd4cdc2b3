"""The catalogue as a user meets it: from a recipe, on real tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.preprocessing import FunctionTransformer
from support.library import study_of

from foldwise.schemas.errors import FoldwiseError
from foldwise.steps import learned
from foldwise.steps.encoding.methods import ENCODERS
from foldwise.steps.missing.methods import IMPUTERS
from foldwise.steps.missing.simple import Mean
from foldwise.steps.missing.steps import Impute
from foldwise.steps.outliers.methods import RULES
from foldwise.steps.scaling.methods import SCALERS

REGION = "What_would_you_call_the_part_of_the_country_you_live_in_now"
UNMAPPED = [name for name in ENCODERS if name != "map"]
QUICK = {"models": {"logistic": {"C": [1]}}, "split": {"folds": 2}}


def entries(study):
    return [entry for entry in study.selection.entries if entry.model != "baseline"]


def baseline(study):
    return next(entry.mean for entry in study.selection.entries if entry.model == "baseline")


@pytest.mark.parametrize(
    ("prepare", "count"),
    [
        ({"impute": list(IMPUTERS)}, len(IMPUTERS)),
        ({"impute": {"method": ["mean", "median", "mode"], "by": ["Job", "Home"]}}, 3),
        ({"outliers": {"rule": list(RULES), "action": ["drop", "clip", "impute"]}}, 3 * len(RULES)),
        ({"scale": list(SCALERS)}, len(SCALERS)),
        ({"encode": UNMAPPED}, len(UNMAPPED)),
    ],
)
def test_every_method_beats_the_baseline_on_credit_data(shared_data, prepare, count):
    study = study_of(shared_data / "tables/credit_data.csv", "Status", prepare=prepare, **QUICK)
    found = entries(study)
    assert len({str(entry.params) for entry in found}) == count
    assert all(entry.mean < baseline(study) for entry in found)
    assert len(study.selection.out_of_fold) == len(study.split.train)


def test_a_recipe_file_with_per_column_settings(shared_data, tmp_path):
    table = shared_data / "tables/credit_data.csv"
    recipe = yaml.safe_load(
        """
        target: Price
        columns:
          Income: {impute: {method: median, by: [Job]}, scale: power}
          Assets: {outliers: {rule: mad, action: clip}}
          Records: {encode: {method: map, values: {no: 0, yes: 3}}}
        prepare:
          target: [log, boxcox]
          steps:
            - {step: "sklearn.feature_selection:VarianceThreshold", params: {threshold: [0, 0.01]}}
        models: {ridge: {alpha: [1]}}
        split: {folds: 2}
        """
    )
    recipe |= {"sources": str(table), "target": {"column": "Price", "kind": "regression"}}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    study = study_of(tmp_path / "recipe.yaml")
    searched = {
        (entry.params["target"], entry.params["step.threshold"]) for entry in entries(study)
    }
    assert searched == {(target, least) for target in ("log", "boxcox") for least in (0, 0.01)}
    tables = learned(study.model.chains[0].steps)
    assert tables["outlier_limits"]["column"].tolist() == ["Assets"]
    assert tables["levels"].query("column == 'Records'")["code"].tolist() == [0, 3]
    raw = pd.read_csv(table)
    predicted = pickle.loads(pickle.dumps(study.predictor)).predict(raw)["prediction"]
    assert predicted.mean() == pytest.approx(raw["Price"].mean(), rel=0.02)


def test_similarity_beats_dummies_on_typed_answers_and_is_the_default(shared_data):
    table = shared_data / "tables/midwest_survey.csv"
    columns = {REGION: {"encode": ["dummy", "similarity"]}}
    study = study_of(table, "Census_Region", columns=columns, **QUICK)
    loss = {entry.params[f"{REGION}.encode"]: entry.mean for entry in entries(study)}
    assert loss["similarity"] < 0.9 * loss["dummy"]
    (default,) = entries(study_of(table, "Census_Region", **QUICK))
    assert default.mean == pytest.approx(loss["similarity"], rel=0.01)


def test_every_encoder_takes_a_dirty_column_and_many_classes(shared_data):
    study = study_of(
        shared_data / "tables/midwest_survey.csv",
        "Census_Region",
        features=[REGION, "Age"],
        prepare={"encode": UNMAPPED},
        models={"boosting": {"n_estimators": [10], "num_leaves": [4], "learning_rate": [0.1]}},
        split={"folds": 2},
    )
    assert [entry.mean < baseline(study) for entry in entries(study)] == [True] * len(UNMAPPED)


@pytest.fixture
def cars():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "blue", "green"], 150)
    km = rng.uniform(10, 200, 150)
    price = 50 - km / 10 + 6 * (colour == "red") + rng.normal(size=150)
    return pd.DataFrame({"colour": colour, "km": km, "price": price})


@pytest.mark.parametrize("encode", ["dummy", "hashing", "target"])
def test_a_silver_or_blank_row_scores_alike_alone_and_in_a_batch(cars, encode):
    predictor = study_of(cars, "price", models="linear", prepare={"encode": encode}).predictor
    new = pd.DataFrame({"colour": ["red", "silver", None, "blue"], "km": 50.0})
    batch = predictor.predict(new)["prediction"]
    alone = [predictor.predict(new.iloc[[row]])["prediction"].item() for row in range(4)]
    assert alone == pytest.approx(batch.tolist(), rel=1e-12)
    assert predictor.unseen_levels(predictor.intake.read(new, [])[0]) == {"colour": 1}
    assert encode == "hashing" or batch[3] + 1 < batch[1] < batch[0] - 1


def test_settings_that_could_not_act_are_refused(cars):
    cars["sold"] = pd.date_range("2020-01-01", periods=len(cars))
    with pytest.raises(FoldwiseError, match="is for features, and 'price' is the target"):
        study_of(cars, "price", columns={"price": {"outliers": "clip"}})
    with pytest.raises(FoldwiseError, match="a date column fills its own gaps"):
        study_of(cars, "price", columns={"sold": {"impute": "knn"}})


def test_text_with_an_encoding_of_its_own_is_a_category(cars):
    columns = {"colour": {"type": "text", "encode": "similarity"}}
    study = study_of(cars, "price", models="ridge", columns=columns)
    assert learned(study.model.chains[0].steps)["encoding"]["method"].tolist() == ["Similarity"]


def test_target_codes_are_rates_under_an_exposure():
    years = np.tile([1.0, 10.0], 50)
    frame = pd.DataFrame({"zone": ["a", "b"] * 50, "years": years, "claims": 2 * years})
    target = {"column": "claims", "kind": "count", "exposure": "years"}
    study = study_of(frame, target, models="poisson", prepare={"encode": "target"})
    assert learned(study.model.chains[0].steps)["levels"]["mean target"].tolist() == pytest.approx(
        [2, 2]
    )


def test_a_grid_fits_each_imputer_once_per_fold(cars, monkeypatch):
    fits, fit_transform = [], Impute.fit_transform

    def counted(self, X, y=None):
        fits.append((type(self.method).__name__, len(X)))
        return fit_transform(self, X, y)

    monkeypatch.setattr(Impute, "fit_transform", counted)
    prepare = {
        "impute": ["mean", "median", "mode"],
        "scale": ["standard", "minmax", "robust"],
        "encode": ["dummy", "ordinal", "target"],
    }
    models = {"ridge": {"alpha": np.logspace(-2, 2, 20).tolist()}}
    study = study_of(cars, "price", prepare=prepare, models=models, split={"folds": 3})
    assert len(entries(study)) == 540
    in_folds = [name for name, n_rows in fits if n_rows < len(study.split.train)]
    assert sorted(in_folds) == ["Mean"] * 3 + ["Median"] * 3 + ["Mode"] * 3


def test_a_live_step_from_python(cars):
    step = {"step": FunctionTransformer(lambda frame: frame.drop(columns="km")), "at": "start"}
    predictor = study_of(cars, "price", models="linear", prepare={"steps": [step]}).predictor
    near, far = predictor.predict(pd.DataFrame({"colour": "red", "km": [10, 200]}))["prediction"]
    assert near == far


def test_a_new_method_needs_one_registration(cars, monkeypatch):
    class Largest(Mean):
        def overall(self, values):
            return np.nanmax(values)

    monkeypatch.setitem(IMPUTERS, "largest", Largest)
    predictor = study_of(cars, "price", models="linear", prepare={"impute": "largest"}).predictor
    blank, far = predictor.predict(pd.DataFrame({"colour": "red", "km": [None, 200]}))["prediction"]
    assert blank == pytest.approx(far, abs=0.5)
