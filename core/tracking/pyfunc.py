"""The loader that `mlflow.pyfunc.load_model` calls. Stored models name this module."""

import warnings
from pathlib import Path

import pandas as pd

from foldwise.predictor import Predictor
from foldwise.schemas.errors import FoldwiseError
from foldwise.tracking.migration import Unpickler

PREDICTOR_FILE = "predictor.pkl"


class RawRowsModel:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def get_raw_model(self) -> Predictor:
        return self.predictor

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        # The rows may come from a web request, which must not name files outside the media folder.
        answers = self.predictor.predict(pd.DataFrame(rows), confined=True)
        # MLflow's server would write a blank as NaN, which is not JSON.
        for name in answers.columns[answers.isna().any()]:
            answers[name] = answers[name].astype(object).where(answers[name].notna(), None)
        return answers


def read_predictor(data_folder: Path) -> Predictor:
    try:
        with (data_folder / PREDICTOR_FILE).open("rb") as file, warnings.catch_warnings():
            # `check_versions` settles whether another version matters.
            warnings.filterwarnings("ignore", "Trying to unpickle estimator")
            predictor: Predictor = Unpickler(file).load()
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise FoldwiseError(
            f"The model needs code that is not installed here ({error}). "
            f"Install what {data_folder.parent / 'requirements.txt'} lists."
        ) from error
    predictor.check_versions()
    return predictor


def _load_pyfunc(data_path: str) -> RawRowsModel:
    return RawRowsModel(read_predictor(Path(data_path)))
