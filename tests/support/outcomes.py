"""Random tables with known effects, for each kind of target."""

import numpy as np
import pandas as pd

KINDS = ("regression", "binary", "multiclass", "count", "ordinal")
SLOPES = {"x": 0.8, "z": -0.005, "group=b": 0.5, "group=c": -0.4}
ORDER = ["low", "middle", "high"]


def outcomes(kind, seed=0, n=300):
    """`noise` has no effect. In a multiclass table, SLOPES are those of the class 'q'."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    frame = pd.DataFrame(
        {
            "x": x,
            "z": 1000 + 50 * x + rng.normal(0, 80, n),
            "group": rng.choice(["a", "b", "c"], n),
            "noise": rng.normal(size=n),
        }
    )
    eta = 5 + dummies(frame)[list(SLOPES)].to_numpy() @ list(SLOPES.values())
    if kind == "regression":
        return frame.assign(y=eta + rng.normal(size=n))
    if kind == "count":
        return frame.assign(y=rng.poisson(np.exp(eta)))
    if kind == "multiclass":
        utilities = np.column_stack([np.zeros(n), eta, -x]) + rng.gumbel(size=(n, 3))
        return frame.assign(y=np.array(["p", "q", "r"])[utilities.argmax(axis=1)])
    latent = eta + rng.logistic(size=n)
    if kind == "binary":
        return frame.assign(y=np.where(latent > 0, "yes", "no"))
    return frame.assign(y=np.array(ORDER)[np.digitize(latent, [-0.7, 0.7])])


def dummies(frame):
    levels = {f"group={level}": (frame["group"] == level) * 1.0 for level in "bc"}
    return pd.DataFrame({"x": frame["x"], "z": frame["z"], **levels, "noise": frame["noise"]})


def target_of(kind):
    extra = {"ordinal": {"order": ORDER}, "binary": {"positive": "yes"}}
    return {"column": "y", "kind": kind, **extra.get(kind, {})}
