import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from support.preparation import apply, every_method, fit, mixed_table, plan

from foldwise.steps import Columns, takes_columns


def test_a_wide_frame_gives_the_same_columns_in_the_same_order():
    narrow = mixed_table(20)[0].assign(count=pd.array(range(20), "Int64"))
    wide = pd.concat([narrow.add_suffix(str(copy)) for copy in range(10)], axis=1)
    found = Columns.of(wide).data
    assert list(found) == list(wide)
    for name, values in Columns.of(narrow).data.items():
        pd.testing.assert_series_equal(pd.Series(found[f"{name}7"]), pd.Series(values))


def test_only_a_step_of_the_users_at_the_start_needs_the_frame():
    X, y = mixed_table(60)
    X = X.drop(columns="empty")
    for prepare in every_method().values():
        steps, _ = fit(plan(X, y, prepare).options("linear")[0].steps, X, y)
        assert takes_columns(steps)
        np.testing.assert_array_equal(apply(steps, Columns.of(X)), apply(steps, X))
    [own] = plan(X, y, {"steps": [{"step": PCA(), "at": "start"}]}).options("linear")
    assert not takes_columns(own.steps)
