"""AutoGluon's side of accuracy.py: TRAIN.csv TEST.csv TARGET KIND OUT.csv.

Runs in an environment of its own, with `autogluon.tabular[lightgbm,catboost,xgboost]`.
"""

import sys
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor

train_file, test_file, target, kind, out_file = sys.argv[1:]
numeric = kind in ("regression", "count")
problem = "regression" if numeric else "binary" if kind == "binary" else "multiclass"

with tempfile.TemporaryDirectory() as folder:
    predictor = TabularPredictor(
        target,
        problem_type=problem,
        eval_metric="root_mean_squared_error" if numeric else "log_loss",
        path=folder,
        verbosity=0,
    ).fit(pd.read_csv(train_file), time_limit=300, excluded_model_types=["NN_TORCH", "FASTAI"])
    test = pd.read_csv(test_file)
    if numeric:
        predictions = predictor.predict(test).to_frame("prediction")
    else:
        predictions = predictor.predict_proba(test).add_prefix("probability_")
    predictions.to_csv(out_file, index=False)
