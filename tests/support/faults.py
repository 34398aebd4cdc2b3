"""Estimators that let a test act while a search is under way."""

import os
import signal
import time
from pathlib import Path

from sklearn.linear_model import LinearRegression


class Stuck(LinearRegression):
    """Says that it has started, and never finishes."""

    def fit(self, X, y):
        Path("stuck").touch()
        time.sleep(600)


class Counted(LinearRegression):
    """Leaves a line for each fit, and is killed during the fit that the file `kill_at` names."""

    def __init__(self, variant=0):
        super().__init__()
        self.variant = variant

    def fit(self, X, y):
        with Path("fits").open("a") as fits:
            fits.write("x")
            count = fits.tell()
        if Path("kill_at").exists() and count >= int(Path("kill_at").read_text()):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)
