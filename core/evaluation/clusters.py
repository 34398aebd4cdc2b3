"""Which rows err together: those of one group, or else of one time."""

import numpy as np
import pandas as pd

from foldwise.schemas.split import SplitSpec


def clusters(frame: pd.DataFrame, spec: SplitSpec, positions: np.ndarray | slice) -> np.ndarray:
    """A code from 0 for each of these rows, in the order of time. A blank stands alone."""
    if (name := spec.group or spec.time) is None:
        return np.arange(len(frame.index[positions]))
    codes, values = pd.factorize(frame[name].iloc[positions], sort=not spec.group)
    return np.where(codes < 0, len(values) + np.cumsum(codes < 0) - 1, codes)
