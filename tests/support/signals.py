"""Seeded tables with a known signal."""

import numpy as np
import pandas as pd

GRADES = ["low", "middle", "high"]


def mixed_table(kind="regression", rows=240, seed=0, signal=1.0):
    """Two numbers (one with gaps) and a category, and a target `y` of the given kind."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    group = random.choice(list("abc"), rows)
    score = signal * (1.5 * x + np.abs(z) + (group == "b"))
    noisy = score + random.normal(scale=0.6, size=rows)
    grade = np.searchsorted(np.quantile(noisy, [1 / 3, 2 / 3]), noisy)
    targets = {
        "regression": noisy,
        "count": random.poisson(np.exp(score / 2)),
        "binary": np.where(noisy > np.median(noisy), "yes", "no"),
        "multiclass": np.array(["p", "q", "r"])[grade],
        "ordinal": np.array(GRADES)[grade],
    }
    z[random.random(rows) < 0.05] = np.nan
    return pd.DataFrame({"x": x, "z": z, "group": group, "y": targets[kind]})


def target_of(kind):
    return {"column": "y", "kind": kind, **({"order": GRADES} if kind == "ordinal" else {})}
