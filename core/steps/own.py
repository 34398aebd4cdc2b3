"""Users' own scikit-learn transformers as steps."""

from inspect import signature
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import has_fit_parameter

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.prepare import OwnStepSpec
from foldwise.steps.preparation import Option, combine
from foldwise.steps.registry import load_object
from foldwise.steps.step import Rank, Transformer


class OwnStep(Transformer):
    """A transformer of the typed frame (at the start) or of the prepared matrix (at the end)."""

    def __init__(self, transformer: Any, at: str = "end") -> None:
        self.transformer = transformer
        self.at = at

    @property
    def rank(self) -> Rank:  # type: ignore[override]
        return Rank.START if self.at == "start" else Rank.END

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self.transformer_ = clone(self.transformer)
        weighted = sample_weight is not None and has_fit_parameter(
            self.transformer, "sample_weight"
        )
        extra = {"sample_weight": sample_weight} if weighted else {}
        # Other candidates share X, and a transformer may write into its input.
        result = self.transformer_.fit_transform(X.copy(), y, **extra)
        self.widths_ = X.shape[1], result.shape[1]
        return self._shaped(result, X)

    def transform(self, X: Any) -> Any:
        return self._shaped(self.transformer_.transform(X.copy()), X)

    def _shaped(self, result: Any, X: Any) -> Any:
        if result.shape[0] != X.shape[0]:
            raise FoldwiseError(
                f"The step {self._name} turned {X.shape[0]} rows into {result.shape[0]}. "
                "A step of your own must keep every row."
            )
        if self.at == "end":
            return result if sparse.issparse(result) else np.asarray(result, float)
        if not isinstance(result, pd.DataFrame):
            values = result.toarray() if sparse.issparse(result) else result
            names = self.get_feature_names_out(X.columns)
            result = pd.DataFrame(values, X.index, names).infer_objects()
        return result.rename(columns=str)

    def get_feature_names_out(self, input_features: Any) -> Any:
        if hasattr(self.transformer_, "get_feature_names_out"):
            return self.transformer_.get_feature_names_out(input_features)
        if self.widths_[0] == self.widths_[1]:
            return input_features
        return [f"{self._name}{place}" for place in range(self.widths_[1])]

    @property
    def _name(self) -> str:
        return type(self.transformer).__name__

    def learned(self) -> dict[str, pd.DataFrame]:
        row = (self._name, self.at, *self.widths_)
        table = pd.DataFrame([row], columns=["step", "at", "features_in", "features_out"])
        return {"own_steps": table}


def own_options(specs: list[OwnStepSpec]) -> list[Option]:
    """Every combination of the steps' listed parameters."""
    return combine(_options(spec, place, len(specs)) for place, spec in enumerate(specs, 1))


def _options(spec: OwnStepSpec, place: int, n_steps: int) -> list[Option]:
    options = []
    for values in product(*spec.params.values()):
        params = dict(zip(spec.params, values, strict=True))
        prefix = "step" if n_steps == 1 else f"step{place}"
        searched = {f"{prefix}.{k}": v for k, v in params.items() if len(spec.params[k]) > 1}
        options.append(Option(searched, (OwnStep(own_transformer(spec.step, params), spec.at),)))
    return options


def own_transformer(step: Any, params: dict[str, Any]) -> Any:
    """From an import path, a class, an instance or a plain function; seeded if it was not."""
    found = load_object(step) if isinstance(step, str) else step
    try:
        if isinstance(found, type):
            transformer = found(**_with_tuples(found, params))
        elif callable(found) and not hasattr(found, "fit"):
            transformer = FunctionTransformer(found, kw_args=params)
        else:
            transformer = clone(found).set_params(**params)
    except (TypeError, ValueError) as error:
        raise FoldwiseError(f"The step {step!r} cannot be set up: {error}") from error
    if not all(hasattr(transformer, name) for name in ("fit_transform", "transform", "get_params")):
        raise FoldwiseError(
            f"{step!r} is not a scikit-learn transformer. "
            "Derive it from TransformerMixin and BaseEstimator, with fit and transform."
        )
    seeds = [
        k for k, v in transformer.get_params().items() if k.endswith("random_state") and v is None
    ]
    return transformer.set_params(**dict.fromkeys(seeds, 0))


def _with_tuples(step: type, params: dict[str, Any]) -> dict[str, Any]:
    """A recipe file has only lists, and scikit-learn refuses one where its default is a tuple."""
    pairs = {k for k, p in signature(step).parameters.items() if isinstance(p.default, tuple)}
    return {k: tuple(v) if k in pairs and isinstance(v, list) else v for k, v in params.items()}
