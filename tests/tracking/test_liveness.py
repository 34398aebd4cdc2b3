import pytest

from foldwise.schemas.errors import FoldwiseError
from foldwise.tracking.liveness import alive, ended_runs


@pytest.mark.parametrize(
    ("ending", "to_check"), [(FoldwiseError, []), (OSError, ["a"]), (KeyboardInterrupt, ["a"])]
)
def test_only_a_run_that_may_not_have_recorded_its_end_is_taken_for_dead(
    tmp_path, monkeypatch, ending, to_check
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ending), alive("a"):
        assert list(ended_runs()) == []
        raise ending("bad")
    assert list(ended_runs()) == to_check
