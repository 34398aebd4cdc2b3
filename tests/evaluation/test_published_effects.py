"""Textbook values, read from the effects.csv and the report of a whole run."""

import re

import pandas as pd
import pytest

import foldwise


@pytest.fixture
def textbook(shared_data, project):
    return shared_data / "textbook"


def run(data, target, model, **settings):
    result = foldwise.train(data, target, models=model, overrides={"split.test": 0, **settings})
    effects = pd.read_csv(result.artifacts / "effects.csv", index_col="term")
    deviance = re.search(r"Deviance ([\d.]+\d)", result.report.read_text(encoding="utf-8"))
    return effects, float(deviance[1])


def test_prostate_z_scores(textbook):
    rows = pd.read_csv(textbook / "prostate.csv").query("train == 'T'").drop(columns="train")
    effects, _ = run(rows, "lpsa", "linear")
    z = effects["estimate"] / effects["std_error"]
    assert list(z[["lcavol", "lweight", "svi"]].round(2)) == [5.37, 2.75, 2.47]


def test_south_african_heart_disease(textbook):
    published = {
        "intercept": (-4.1295997, 0.9641558),
        "sbp": (0.0057607, 0.0056326),
        "tobacco": (0.0795256, 0.0262150),
        "ldl": (0.1847793, 0.0574115),
        "famhist=Present": (0.9391855, 0.2248691),
        "obesity": (-0.0345434, 0.0291053),
        "alcohol": (0.0006065, 0.0044550),
        "age": (0.0425412, 0.0101749),
    }
    effects, deviance = run(
        textbook / "saheart.csv", "chd", "logistic", exclude=["adiposity", "typea"]
    )
    estimates, errors = zip(*published.values(), strict=True)
    assert list(effects.index) == list(published)
    assert list(effects["estimate"]) == pytest.approx(estimates, abs=1e-7)
    # R takes its standard errors from the last step but one, which shows in the fifth digit.
    assert list(effects["std_error"]) == pytest.approx(errors, rel=5e-5)
    assert deviance == pytest.approx(483.17, abs=0.005)


def test_longley_certified_values(textbook):
    estimates, errors = zip(
        (-3482258.63459582, 890420.383607373),
        (15.0618722713733, 84.9149257747669),
        (-0.0358191792925910, 0.0334910077722432),
        (-2.02022980381683, 0.488399681651699),
        (-1.03322686717359, 0.214274163161675),
        (-0.0511041056535807, 0.226073200069370),
        (1829.15146461355, 455.478499142212),
        strict=True,
    )
    effects, _ = run(textbook / "longley.csv", "TOTEMP", "linear")
    assert list(effects["estimate"]) == pytest.approx(estimates, rel=1e-10)
    assert list(effects["std_error"]) == pytest.approx(errors, rel=1e-10)


def test_housing_proportional_odds(textbook):
    published = {
        "cut Low|Medium": -0.4961353,
        "cut Medium|High": 0.6907083,
        "Infl=Medium": 0.5663937,
        "Infl=High": 1.2888191,
        "Type=Apartment": -0.5723501,
        "Type=Atrium": -0.3661866,
        "Type=Terrace": -1.0910149,
        "Cont=High": 0.3602841,
    }
    levels = {
        "target.order": ["Low", "Medium", "High"],
        "columns.Infl.levels": ["Low", "Medium", "High"],
        "columns.Type.levels": ["Tower", "Apartment", "Atrium", "Terrace"],
        "columns.Cont.levels": ["Low", "High"],
    }
    effects, deviance = run(textbook / "housing.csv", "Sat", "ordinal", **levels)
    assert effects["estimate"].to_dict() == pytest.approx(published, abs=1e-4)
    errors = effects.loc[["Infl=Medium", "Infl=High"], "std_error"]
    assert list(errors) == pytest.approx([0.1047, 0.1272], abs=1e-4)
    assert deviance == pytest.approx(3479.149, abs=1e-3)
