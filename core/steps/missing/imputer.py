"""What an imputation method provides."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from foldwise.steps.columns import Columns


class Imputer(BaseEstimator):
    """Fills some columns, and may read all of them."""

    one_value = False  # whether all the gaps of a column get the same value

    def takes(self, values: Any) -> bool:
        """Whether this method fills such a column. A category left out keeps blank as a level."""
        raise NotImplementedError

    def fit(self, columns: Columns, names: list[str]) -> Self:
        raise NotImplementedError

    def fill(self, columns: Columns, gaps: dict[str, np.ndarray]) -> dict[str, Any]:
        """Per column in `gaps`: one number or label, or an array with one for each gap."""
        raise NotImplementedError

    def learned(self) -> pd.DataFrame:
        """A row for each column, with `column` and `fill`."""
        raise NotImplementedError
