"""The peer of whole_run.py: the same job written plainly on Prefect, pandera and MLflow.

python benchmarks/by_hand_flow.py RECIPE.json
"""

import json
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pandera.pandas as pa
import skops.io
from prefect import flow, task
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ESTIMATORS = {"ridge": Ridge, "lasso": Lasso, "knn": KNeighborsRegressor}


@task
def ingest(path):
    return pd.read_csv(path)


@task
def validate(table):
    return pa.infer_schema(table).validate(table, lazy=True)


@task
def split(table, target):
    features = table.drop(columns=target)
    return train_test_split(features, table[target], test_size=0.2, random_state=0)


@task
def search(X, y, models):
    numbers = X.select_dtypes("number").columns.tolist()
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = ColumnTransformer(
        [("numbers", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers)],
        remainder=levels,
    )
    grid = [
        {"model": [ESTIMATORS[name]()], **{f"model__{key}": v for key, v in values.items()}}
        for name, values in models.items()
    ]
    pipeline = Pipeline([("prepare", prepare), ("model", Ridge())])
    return GridSearchCV(pipeline, grid, scoring="neg_root_mean_squared_error", n_jobs=-1).fit(X, y)


@task
def log(found, X, y):
    rmse = root_mean_squared_error(y, found.predict(X))
    mlflow.set_experiment("by-hand")
    with mlflow.start_run():
        mlflow.log_metric("test_rmse", rmse)
        results = found.cv_results_
        for params, score in zip(results["params"], results["mean_test_score"], strict=True):
            with mlflow.start_run(nested=True):
                mlflow.log_params(params)
                mlflow.log_metric("cv_rmse", -score)
        model = found.best_estimator_
        trusted = skops.io.get_untrusted_types(data=skops.io.dumps(model))
        mlflow.sklearn.log_model(model, name="model", skops_trusted_types=trusted)
    return rmse


@flow
def train(recipe):
    table = validate(ingest(recipe["sources"]))
    X, X_test, y, y_test = split(table, recipe["target"])
    return log(search(X, y, recipe["models"]), X_test, y_test)


if __name__ == "__main__":
    print(json.dumps({"test": {"rmse": train(json.loads(Path(sys.argv[1]).read_text()))}}))
