import pytest


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    """The cache lives under the working folder."""
    monkeypatch.chdir(tmp_path)
