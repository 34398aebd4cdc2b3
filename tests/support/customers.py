"""A small made-up table with a known signal, and the traps of a real one."""

import numpy as np
import pandas as pd

QUICK = ("--models", "linear", "--set", "explain=none")


def customers(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    region = rng.choice(["EU", "NA", "Asia"], rows)
    postcode = rng.choice(["02134", "2134", "K1A"], rows)
    age, children = rng.normal(40, 10, rows).round(1), rng.integers(0, 4, rows)
    spend = 2 * age + 5 * children + 30 * (region == "NA") + 20 * (postcode == "02134")
    spend += rng.normal(0, 5, rows)
    columns = {"age": age, "children": children, "region": region, "postcode": postcode}
    return pd.DataFrame({**columns, "spend": spend.round(2)})


def write_customers(path, rows=240, seed=0):
    customers(rows, seed).to_csv(path, index=False)
    return path


def read_as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)
