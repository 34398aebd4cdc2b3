import pickle

import numpy as np
import pandas as pd
import pytest
from support.library import study_of
from support.signals import mixed_table

from foldwise.schemas.errors import FoldwiseError


@pytest.fixture(scope="module")
def study():
    return study_of(mixed_table(), "y", models="ridge", columns={"x": {"max": 10}})


def reloaded(study):
    return pickle.loads(pickle.dumps(study.predictor))


@pytest.mark.parametrize(
    "labels", [(-1, 1), (False, True), ("no", "yes"), ("No", "Sí"), (0.5, 2.5)]
)
def test_predictions_are_the_users_own_labels_also_after_reloading(labels):
    table = mixed_table("binary")
    table["y"] = table["y"].map(dict(zip(["no", "yes"], labels, strict=True)))
    answers = reloaded(study_of(table, "y", models="logistic")).predict(table)
    assert answers["prediction"].dtype == table["y"].dtype
    assert (answers["prediction"] == table["y"]).mean() > 0.8
    assert list(answers)[1:3] == [f"probability_{label}" for label in labels]


def test_a_class_of_three_rows_keeps_its_column():
    y = np.repeat(["a", "b", "c"], [40, 40, 3])
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=83) + (y == "b"), "y": y})
    shares = study_of(table, "y").predictor.predict(table).filter(like="probability_")
    assert list(shares) == ["probability_a", "probability_b", "probability_c"]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares["probability_c"].max() > 0


@pytest.mark.parametrize("blank_in", ["training", "scoring"])
def test_blanks_in_an_integer_column_on_one_side_only(blank_in):
    whole = pd.DataFrame({"children": np.resize([0, 2, 1, 3], 60)})
    whole["y"] = whole["children"] + np.random.default_rng(0).normal(scale=0.1, size=60)
    gapped = whole.assign(children=whole["children"].mask(whole.index == 2))
    trained, scored = (gapped, whole) if blank_in == "training" else (whole, gapped)
    answers = study_of(trained, "y", models="linear").predictor.predict(scored.head(3))
    np.testing.assert_allclose(answers["prediction"][:2], [0, 2], atol=0.1)
    assert answers["prediction"].notna().all()


def test_a_row_scores_the_same_alone_reordered_or_as_text(study):
    table = mixed_table(seed=3).drop(columns="y").assign(extra=1)
    table.loc[0, "group"] = "never seen"
    batch = study.predictor.predict(table)["prediction"]
    alone = study.predictor.predict(table.iloc[[0], ::-1].astype(str))["prediction"]
    assert alone[0] == pytest.approx(batch[0])
    assert study.predictor.unseen_levels(study.predictor.intake.read(table, [])[0]) == {"group": 1}
    assert study.predictor.predict(table.head(0)).empty


def test_a_row_that_breaks_the_contract_keeps_its_place(study):
    rows = pd.DataFrame({"x": [1, 99, "abc"], "z": 0, "group": "a"}, index=[7, 7, 3])
    answers = study.predictor.predict(rows)
    assert answers.index.tolist() == [7, 7, 3]
    assert answers["problem"].notna().tolist() == [False, True, True]


def test_the_model_knows_its_training_rows(study):
    trained = np.flatnonzero(study.predictor.trained_on(mixed_table()))
    assert trained.tolist() == sorted(study.split.train.ids)


def test_other_versions_are_refused_only_if_predictions_differ(study):
    model = reloaded(study)
    model.versions = model.versions | {"scikit-learn": "0.1"}
    model.check_versions()
    model.model.chains[0].estimator.intercept_ += 1
    with pytest.raises(FoldwiseError, match=r"scikit-learn==0\.1"):
        model.check_versions()
